latke_library(io)
latke_sources(latke_io formats
  lime_read.cpp lime_write.cpp milc.cpp nersc.cpp openqcd.cpp
  detail/checksum.cpp detail/lime.cpp detail/lime_fields.cpp detail/raw_file.cpp detail/raw_sites.cpp)
latke_sources(latke_io files
  hdf5_read.cpp hdf5_write.cpp load.cpp meson_files.cpp save.cpp
  detail/hadrons_file.cpp detail/hdf5.cpp detail/input.cpp detail/whole_rows.cpp)
latke_sources(latke_io copies arrays.cpp detail/transfer.cpp)
target_link_libraries(latke_io PUBLIC latke::kernels PRIVATE HDF5::HDF5 latke::deflate)
