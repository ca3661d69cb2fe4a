target_sources(weft_frontend PRIVATE
  layer_names.cpp masks.cpp model.cpp module.cpp penalties.cpp summary.cpp weights_file.cpp)

add_subdirectory(layers)
add_subdirectory(sequences)
