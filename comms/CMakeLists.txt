latke_library(comms)
latke_sources(latke_comms all halo.cpp halo_plan.cpp runtime.cpp tally.cpp)
target_link_libraries(latke_comms PUBLIC latke::core)
