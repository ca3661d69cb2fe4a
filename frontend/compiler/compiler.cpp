#include "weft/frontend/compiler/compiler.h"

#include <malloc.h>

#include "weft/frontend/compiler/fitting/search.h"
#include "weft/frontend/compiler/twins.h"
#include "weft/frontend/model/stored_model.h"
#include "weft/ir/rewrite.h"
#include "weft/kernels/host/jit.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/runtime/ranks/resources.h"
#include "weft/runtime/training.h"
#include "weft/support/fail.h"

namespace weft::frontend {
namespace {

using namespace runtime;

using SessionPtr = std::shared_ptr<Session>;

/// So that holding the graphs does not hold the variables that they were traced from.
ir::Module without_owners(ir::Module module) {
  for (ir::Graph& graph : module) {
    graph = rewrite(graph, [](const ir::NodePtr& node, ir::Values operands) {
      return ir::make({node->op, std::move(operands), node->attributes, node->types, node->region});
    });
  }
  return module;
}

DeviceWish wish_of(const Compilation& settings) {
  return {.list = settings.devices,
          .architecture = settings.gpu.architecture,
          .tf32 = settings.precision == Precision::tf32,
          .bf16 = settings.precision == Precision::bf16,
          .cap = MemoryCap(settings.memory)};
}

}  // namespace

/// Compiles one module for the devices and the memory that a job was given, as often as it must.
class Compiler {
 public:
  Compiler(Compilation settings, const ir::Module& module)
      : settings_(std::move(settings)),
        variants_(without_owners(settings_.debug.check_numerics ? with_twins(module) : module)) {
    if (!has_ranks() || this_rank() == 0) return;
    settings_.debug.dump_ir.clear();
    settings_.debug.log_placement = {};
  }

  Program plan() {
    Fit found = fit_ahead();
    if (settings_.debug.dump_ir.empty() && !settings_.debug.log_placement)
      return std::move(found.program);
    Program watched = variants_.plan(found.variant, settings_.debug, settings_.announce);
    watched.fitting = found.program.fitting;
    return watched;
  }

  Program build_ahead() {
    Fit found = fit_ahead();
    if (devices_.architecture != 0) devices_.description.clear();  // Those cards are not taken.
    return build(std::move(found));
  }

  const DeviceChoice& take_devices() {
    DeviceWish wish = wish_of(settings_);
    if (has_ranks()) {
      wish.list = devices_of_rank(wish.list);
      settings_.host.threads = threads_of_rank(settings_.host.threads);
    }
    wish.wait = settings_.gpu.wait;
    wish.on_wait = settings_.announce;
    wish.bytes_per_device = [&](const std::vector<std::string>& names, int64_t architecture) {
      devices_ = {names, architecture};
      grants_ = grants_by_cap(names, wish.cap);
      return bytes_per_gpu(wish);
    };
    devices_ = choose_devices(wish);
    if (has_ranks()) {
      agree_on(devices_);
      describe_ranks(devices_, settings_.host.threads);
    }
    grants_ = grants_by_cap(devices_.names, wish.cap);
    limit_to_free(grants_, devices_, has_ranks() ? ranks_on_this_machine() : 1);
    if (has_ranks()) agree_on(grants_);
    return devices_;
  }

  Program build() { return build(best_fit()); }

  SessionPtr start(Program program, StateCells state) {
    const bool is_capped = std::ranges::any_of(
        grants_, [](const Grant& grant) { return grant.is_cap && grant.overhead > 0; });
    if (!is_capped) return load(std::move(program), std::move(state));

    const std::vector<int64_t> before = bytes_held_here(devices_.names);
    SessionPtr session = load(std::move(program), std::move(state));
    const std::vector<int64_t> after = bytes_held_here(devices_.names);
    for (size_t i = 0; i < after.size(); ++i) {
      Grant& grant = grants_[i];
      const int64_t excess = after[i] - before[i] - grant.needed_for(session->program().devices[i]);
      if (grant.is_cap) grant.overhead += std::max<int64_t>(excess, 0);
    }
    if (has_ranks()) agree_on(grants_);
    if (!fits(session->program(), grants_)) replace(session, build());
    return session;
  }

  void refit(SessionPtr& session, const Arithmetic& arithmetic) {
    const bool changes_batch = arithmetic.batch != session->program().batch;
    if (changes_batch && settings_.batch != kLargestBatch) return;
    std::optional<Fit> found = fit_with(arithmetic, problem(), "compiled as the run began");
    if (!found && changes_batch) found = fit_resumed(arithmetic.batch);
    if (found) replace(session, build(*std::move(found)));
  }

  SessionPtr checked_copy(Session& session) const {
    const Program& running = session.program();
    Compilation settings = settings_;
    settings.batch = running.batch;
    settings.debug = {.skip_passes = settings_.debug.skip_passes, .check_numerics = true};
    settings.announce = {};
    Compiler checking(settings, variants_.module());
    checking.devices_ = devices_;
    checking.grants_ = grants_;
    for (size_t i = 0; i < grants_.size(); ++i) {
      const DevicePlan& kept = running.devices[i];
      checking.grants_[i].overhead += grants_[i].shares * (kept.total_bytes() - kept.arena_bytes);
    }
    session.release_arenas();
    Program program = checking.build();
    program.training = running.training;
    StateCells state = session.state();
    for (auto& [name, cell] : state) cell = cell->clone();
    SessionPtr copy = load(std::move(program), std::move(state));
    copy->set_phase(session.phase());
    return copy;
  }

 private:
  bool has_ranks() const { return settings_.ranks > 1; }

  FitProblem problem() {
    return {variants_,
            {.devices = devices_.names,
             .architecture = devices_.architecture,
             .batch = settings_.batch,
             .precision = settings_.precision,
             .host = settings_.host,
             .ranks = settings_.ranks,
             .skipped_passes = settings_.debug.skip_passes,
             .guard_arenas = settings_.debug.guard_arenas},
            grants_,
            settings_.batch_limit};
  }

  Fit fit_ahead() {
    const DeviceWish wish = wish_of(settings_);
    devices_ = choose_devices(wish);
    const bool wants_free = settings_.batch == kLargestBatch && !wish.cap.is_set();
    if (wish.architecture != 0 && std::ranges::any_of(devices_.names, is_gpu) &&
        (wants_free || wish.cap.is_share())) {
      fail(
          "the size of a GPU that need not be here is unknown; give the memory in bytes, as 32GiB");
    }
    grants_ = grants_by_cap(devices_.names, wish.cap);
    if (wants_free) limit_to_free(grants_, devices_);
    return best_fit();
  }

  /// Checking numerics takes memory. That is won back, if it can be, by means that change no bit.
  Fit best_fit() {
    Fit found = fit(problem());
    const Arithmetic taken = found.program.arithmetic();
    if (!settings_.debug.check_numerics || taken == Arithmetic{settings_.batch}) return found;
    VariantCompiler unchecked(without_twins(variants_.module()));
    const Arithmetic wanted =
        fit({unchecked, problem().plain, grants_, settings_.batch_limit}).program.arithmetic();
    if (wanted == taken) return found;
    std::optional<Fit> same = fit_with(wanted, problem(), "compiled as it is without the check");
    if (same) return *std::move(same);
    found.program.fitting.summary += "; the check of numerics takes memory, so results will differ";
    return found;
  }

  /// A refusal ends in a line of remedies, but another batch is none for a run that has begun.
  Fit fit_resumed(int64_t batch) {
    try {
      return fit(problem().with_batch(batch));
    } catch (const Error& refusal) {
      const std::string_view text = refusal.what();
      fail(
          "{}\nThe run began with that batch, and must keep it. Grant more memory, or train its "
          "last checkpoint on in another folder.",
          text.substr(0, text.rfind('\n')));
    }
  }

  /// What the fullest GPU would take with no cap. The choice of cards applies the cap itself.
  int64_t bytes_per_gpu(const DeviceWish& wish) {
    constexpr int64_t kAnyCard = int64_t{1} << 48;
    // Better to be refused now than after hours of waiting.
    if (wish.wait && wish.cap.is_set()) fit(problem());
    const bool is_open = settings_.batch == kLargestBatch;
    if (is_open && (wish.cap.is_set() || !wish.wait)) return kAnyCard;
    int64_t most = 0;
    for (const DevicePlan& device :
         variants_.plan(problem().with_batch(is_open ? 1 : settings_.batch).plain).devices) {
      if (is_gpu(device.name)) most = std::max(most, device.total_bytes());
    }
    return most;
  }

  Program build(Fit found) {
    const Fitting fitting = std::exchange(found.program, {}).fitting;
    std::string text = devices_.description;
    if (!fitting.summary.empty()) text += (text.empty() ? "" : "\n") + fitting.summary;
    if (settings_.announce && !text.empty()) settings_.announce({Announcement::Kind::start, text});
    Program program = variants_.build(found.variant, settings_.debug, settings_.announce);
    program.fitting = fitting;
    return program;
  }

  SessionPtr load(Program program, StateCells state) const {
    const bool has_cpu = !std::ranges::all_of(devices_.names, is_gpu);
    auto code = has_cpu ? kernels::load_with_orc(program) : nullptr;
    // The cards stay claimed for as long as the session has them.
    const auto release = [claim = devices_.claim](const Session* session) { delete session; };
    SessionPtr session(new Session(std::move(program), std::move(code), std::move(state)), release);
    malloc_trim(0);  // What compiling and drawing the weights freed would otherwise stay resident.
    return session;
  }

  /// The old session goes first, as the grant does not hold both.
  void replace(SessionPtr& session, Program program) const {
    program.training = session->program().training;
    if (!program.training.model.empty()) store_batch(program.batch, program.training.model);
    StateCells state = session->state();
    session.reset();
    session = load(std::move(program), std::move(state));
  }

  Compilation settings_;
  VariantCompiler variants_;
  DeviceChoice devices_;
  Grants grants_;
};

Program Compilation::plan(const ir::Module& module) const { return Compiler(*this, module).plan(); }

Program Compilation::build_ahead(const ir::Module& module) const {
  return Compiler(*this, module).build_ahead();
}

Executable Compilation::build(const ir::Module& module) const {
  if (gpu.architecture != 0)
    fail(
        "a GPU architecture is only for planning; to run, leave it out, and the cards' own is "
        "used");
  const auto compiler = std::make_shared<Compiler>(*this, module);
  const DeviceChoice& choice = compiler->take_devices();
  return {compiler->build(), choice, compiler};
}

std::shared_ptr<StateCell> seed_cell(uint32_t seed) {
  return std::make_shared<StateCell>(Array::scalar(static_cast<int32_t>(seed), DType::i32));
}

SessionPtr Executable::start(StateCells state, uint32_t seed) && {
  state[names::kSeed] = seed_cell(seed);
  return compiler->start(std::move(program), std::move(state));
}

void refit(Compiler& compiler, SessionPtr& session, const Arithmetic& arithmetic) {
  compiler.refit(session, arithmetic);
}

SessionPtr checked_copy(const Compiler& compiler, Session& session) {
  return compiler.checked_copy(session);
}

}  // namespace weft::frontend
