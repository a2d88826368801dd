find_package(benchmark 1.6 REQUIRED)

add_executable(latke-perf
  ceilings.cpp contraction_rows.cpp gauge_rows.cpp main.cpp reduction_rows.cpp rows.cpp
  site_loop_rows.cpp su3_bench.cpp system_rows.cpp table_reporter.cpp timing.cpp)
target_link_libraries(latke-perf PRIVATE latke_program benchmark::benchmark)
latke_warnings(latke-perf)
