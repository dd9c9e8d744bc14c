find_package(GTest REQUIRED)

add_executable(model-tests cache_test.cpp coherence_test.cpp fase_test.cpp)
target_link_libraries(model-tests PRIVATE model GTest::gtest_main)

add_executable(leaklab-model-with-twins ${PROJECT_SOURCE_DIR}/hardware/model/main.cpp twins.cpp)
target_link_libraries(leaklab-model-with-twins PRIVATE model)
