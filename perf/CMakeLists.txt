latke_find("Google Benchmark 1.6 or later" libbenchmark-dev benchmark 1.6)

add_executable(latke-perf site_loop_rows.cpp)
latke_sources(latke-perf frame ceilings.cpp main.cpp rows.cpp su3_bench.cpp table_reporter.cpp timing.cpp)
latke_sources(latke-perf rows contraction_rows.cpp gauge_rows.cpp reduction_rows.cpp system_rows.cpp)
target_link_libraries(latke-perf PRIVATE latke_program benchmark::benchmark)
latke_warnings(latke-perf)
