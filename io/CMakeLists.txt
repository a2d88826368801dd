latke_library(io
  hdf5_read.cpp hdf5_write.cpp load.cpp milc.cpp nersc.cpp save.cpp
  detail/hdf5.cpp detail/link_reader.cpp detail/raw_file.cpp detail/transfer.cpp)
target_link_libraries(latke_io PUBLIC latke::kernels PRIVATE HDF5::HDF5)
