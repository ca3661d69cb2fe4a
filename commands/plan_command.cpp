#include "weft/commands/commands.h"
#include "weft/commands/json.h"
#include "weft/commands/scaling.h"
#include "weft/commands/step_work.h"
#include "weft/runtime/files/io.h"
#include "weft/runtime/memory/page.h"
#include "weft/runtime/memory/report.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/stage_names.h"

namespace weft::cli {
namespace {

Json peak_json(const MemoryPeak& peak) {
  Json tensors = Json::array();
  for (const runtime::Buffer& tensor : peak.tensors) {
    const auto& [layer, stage, type, is_workspace] = tensor.content;
    tensors.push_back({{"layer", layer},
                       {"stage", name_of(stage)},
                       {"type", to_string(type)},
                       {"is_workspace", is_workspace},
                       {"bytes", tensor.bytes}});
  }
  return {{"entry", peak.entry}, {"step", peak.step}, {"label", peak.label}, {"tensors", tensors}};
}

Json device_json(const runtime::DevicePlan& device, const DeviceMemory& memory) {
  return {{"name", device.name},
          {"total_bytes", device.total_bytes()},
          {"state_bytes", device.state_bytes},
          {"io_bytes", device.io_bytes},
          {"arena_bytes", device.arena_bytes},
          {"lower_bound_bytes", device.lower_bound_bytes},
          {"weight_bytes", memory.weights},
          {"optimizer_bytes", memory.optimizer_state},
          {"gradient_bytes", memory.gradients},
          {"activation_bytes", memory.activations},
          {"workspace_bytes", memory.workspace},
          {"other_bytes", memory.other},
          {"overhead_bytes", device.overhead_bytes},
          {"peak", peak_json(memory.peak)}};
}

Json plan_json(const runtime::Program& program, const Estimates& estimates) {
  const std::vector<DeviceMemory> memory = memory_of(program);
  Json devices = Json::array();
  for (size_t i = 0; i < memory.size(); ++i)
    devices.push_back(device_json(program.devices[i], memory[i]));
  Json plan{{"devices", devices},
            {"loading_bytes", loading_bytes(program)},
            {"batch", program.batch},
            {"micro_batch", program.fitting.micro_batch},
            {"lean", program.fitting.lean},
            {"extra_time", program.fitting.extra_time},
            {"step", step_work_json(program)}};
  if (!estimates.empty()) plan["estimated_scaling"] = scaling_json(estimates);
  return plan;
}

}  // namespace

void show_plan(const RunArguments& arguments, const OpenJob& open) {
  if (this_rank() != 0) return;
  if (!arguments.output.empty()) {
    runtime::check_writable(arguments.output);
    refuse_to_overwrite_input(arguments, "--html");
  }
  const Job job = open(Purpose::plan);
  const runtime::Program program = job.plan();
  const Estimates estimates = estimates_for(job, program, arguments);
  if (!arguments.output.empty())
    runtime::write_file(arguments.output, memory_page(program, "Memory of " + arguments.model));
  arguments.json
      ? print_json(plan_json(program, estimates))
      : print(memory_text(program) + step_work_table(program) + scaling_table(estimates));
}

}  // namespace weft::cli
