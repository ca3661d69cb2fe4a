weft_test(cuda GPUS 4
  SOURCES device_test.cpp exchange_test.cpp failure_test.cpp library_test.cpp long_loop_test.cpp
          programs.cpp
  LINK weft::weft ${CMAKE_DL_LIBS})
if(NOT WEFT_SANITIZE)
  target_sources(cuda_test PRIVATE allocation_test.cpp)
endif()

# With NVIDIA's own cuDNN, from beside its header or from wherever a job would find it.
weft_test(cudnn_plans SOURCES cudnn_plans_test.cpp LINK weft::weft weft_kernels)
weft_allow_leaks(cudnn_plans) # cuDNN's own. Weft's descriptors are watched on the simulator.
target_include_directories(cudnn_plans_test SYSTEM PRIVATE ${WEFT_CUDA_INCLUDE_DIRS})
find_library(WEFT_CUDNN_LIBRARY libcudnn.so.9 HINTS ${WEFT_cudnn_DIR}/.. PATH_SUFFIXES lib64 lib)
if(WEFT_CUDNN_LIBRARY)
  cmake_path(GET WEFT_CUDNN_LIBRARY PARENT_PATH cudnn_folder)
  set_tests_properties(cudnn_plans PROPERTIES
    ENVIRONMENT_MODIFICATION WEFT_CUDA_LIBS=set:${cudnn_folder})
endif()
