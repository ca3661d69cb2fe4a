target_sources(weft_runtime PRIVATE
  callback.cpp callback_list.cpp conflicts.cpp consensus.cpp folder_lock.cpp graph_outline.cpp
  history.cpp live_model.cpp loop.cpp loop_checkpoints.cpp loop_divergence.cpp monitor.cpp
  progress.cpp record.cpp run_data.cpp run_folder.cpp settings.cpp signal_watch.cpp status.cpp)
