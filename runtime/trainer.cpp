#include "weft/runtime/trainer.h"

#include "weft/runtime/fit/loop.h"
#include "weft/runtime/fit/settings.h"
#include "weft/runtime/ranks/collectives.h"
#include "weft/runtime/ranks/mpi/loader.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/runtime/ranks/share.h"
#include "weft/support/fail.h"
#include "weft/support/text.h"

namespace weft {
namespace {

using namespace runtime;

void require_loss(const Program& program) {
  if (program.training.targets.empty()) fail("this model was compiled without a loss; give it one");
}

void require_training(const Program& program) {
  if (std::ranges::count(program.entries, names::kTrain, &Entry::name) > 0) return;
  if (program.training.has_trainable_weights)
    fail("this model was compiled for inference only; compile it for training");
  fail(
      "this model has nothing to train: it has no weights, or all are frozen; thaw some with "
      "`set_frozen(false)`, and compile it again");
}

/// Marks the model as being trained, for as long as it lives.
class Training {
 public:
  explicit Training(LiveModel& model) : model_(model) {
    require_training(model.program());
    model.session().reclaim_arenas();
    if (std::exchange(model.is_fitting, true))
      fail(
          "this trainer is in the middle of `fit`, so a callback cannot train it; wait for the "
          "end");
  }
  ~Training() { model_.is_fitting = false; }
  Training(const Training&) = delete;
  Training& operator=(const Training&) = delete;

 private:
  LiveModel& model_;
};

/// So that a run goes on with the same bits, though the memory that it is granted may have changed.
void adopt_resumed_arithmetic(LiveModel& model, const FitOptions& options) {
  for (const Callback& callback : options.callbacks) {
    const Checkpoint* checkpoint = callback.as<Checkpoint>();
    if (checkpoint == nullptr || !checkpoint->resume || checkpoint->folder.empty()) continue;
    Arithmetic wanted = model.program().arithmetic();
    leave_to_rank_0("the search for a checkpoint", [&] {
      const std::optional<RunRecord> record = peek_record(checkpoint->folder);
      if (!record) return;
      // On another number of devices the sums differ anyway.
      if (record->replicas == model.program().replicas) wanted = record->arithmetic;
      wanted.batch = record->arithmetic.batch;
    });
    return model.adopt(gather_values("the search for a checkpoint", wanted)[0]);
  }
}

/// For one pass over `data`, in order.
Loader begin_pass(const LiveModel& model, const Dataset& data, const LoaderOptions& options) {
  Loader loader(data, model.program(), model.preprocessing(), options);
  if (rank_count() > 1) {
    constexpr std::array kCalls{"`train_step`", "`evaluate`", "`predict`"};
    require_agreement(kCalls[static_cast<size_t>(options.use)],
                      {{"data", data_fingerprint(data, /*samples=*/2)}});
  }
  loader.begin_epoch();
  return loader;
}

}  // namespace

Trainer::Trainer(std::shared_ptr<Session> session)
    : model_(std::make_shared<LiveModel>(std::move(session))) {
  if (rank_count() > 1 && !spans_ranks(program()))
    refuse_launch("its program is for one process; compile it for the devices of all");
}

History Trainer::fit(const Dataset& data, const FitOptions& options) {
  const Training training(*model_);
  adopt_resumed_arithmetic(*model_, options);
  return Loop(*this, *model_, data, options).run();
}

Metrics Trainer::train_step(const Dataset& batch) {
  const Training training(*model_);
  Loader loader = begin_pass(*model_, batch, {.use = Use::train, .workers = 0});
  if (loader.steps() > 1) {
    fail("a batch of {} rows does not fit a step of at most {}; split it, or use `fit`",
         loader.samples(), loader.step_size());
  }
  MetricPass pass(session(), Use::train);
  pass.run_step(*next_batch(session(), loader));
  return pass.metrics();
}

Metrics Trainer::evaluate(const Dataset& data, const InferenceOptions& options) {
  require_loss(program());
  Loader loader = begin_pass(*model_, data, {.use = Use::evaluate, .workers = options.workers});
  return *evaluate_all(session(), loader);
}

Array Trainer::predict(const Array& x, const InferenceOptions& options) {
  return predict(Dataset{x}, options);
}

Array Trainer::predict(const Dataset& inputs, const InferenceOptions& options) {
  const std::vector<std::string>& outputs = program().training.outputs;
  if (outputs.size() > 1)
    fail("this model has the outputs {}; get them with `predict_all`", join(outputs, ", "));
  return predict_all(inputs, options).at(outputs[0]);
}

std::map<std::string, Array> Trainer::predict_all(const Dataset& inputs,
                                                  const InferenceOptions& options) {
  const Entry& entry = session().entry(names::kPredict);
  const std::vector<std::string>& outputs = program().training.outputs;
  Loader loader = begin_pass(*model_, inputs, {.use = Use::predict, .workers = options.workers});
  std::map<std::string, Array> predictions;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const TensorType& type = entry.outputs[i].type;
    predictions[outputs[i]] =
        Array(TensorType{type.dtype, bind_batch(type.shape, loader.samples())});
  }
  const Share share(program());
  int64_t begin = 0;
  while (const Batch* batch = next_batch(session(), loader)) {
    session().set_rows(batch->size);
    batch->write(session(), entry, 0, batch->size);
    session().run(entry);
    const int64_t first = begin + share.first_row;
    const int64_t end = first + share.rows_among(batch->size);
    for (size_t i = 0; i < outputs.size() && first < end; ++i)
      session().read(entry.outputs[i], predictions[outputs[i]].rows(first, end).bytes());
    begin += batch->size;
    meet("a batch of `predict`");  // Or a slow rank's delays would add up to a timeout.
  }
  for (auto& [name, rows] : predictions) merge(rows.bytes());
  return predictions;
}

void Trainer::check(const Dataset& data) const {
  const Use use = program().training.targets.empty() ? Use::predict : Use::evaluate;
  const Loader checked(data, program(), preprocessing(), {.use = use, .workers = 0});
}

void Trainer::time_steps(const std::function<bool(double seconds)>& keep_going) {
  const Training training(*model_);
  Loader loader(random_batch(program()), program(), {}, {.use = Use::train, .workers = 0});
  loader.begin_epoch();
  session().set_rows(program().batch);
  // The step's other entry points take the first of these inputs, or none, so they find them too.
  loader.next()->write(session(), session().entry(names::kTrain), 0, program().batch);
  std::chrono::duration<double> elapsed{};
  do {
    const auto began = std::chrono::steady_clock::now();
    run_training_step(session(), program().batch * program().training.accumulate,
                      [](const Entry& /*entry*/, int64_t /*first*/, int64_t /*count*/) {});
    session().synchronize();
    elapsed = std::chrono::steady_clock::now() - began;
  } while (meet("the end of a timed step", keep_going(elapsed.count()) ? 0 : 1) == 0);
}

void Trainer::start_profile() { session().set_profiler(std::make_unique<Profiler>(program())); }

Profile Trainer::finish_profile() {
  if (session().profiler() == nullptr)
    fail("no profile is being taken; call `start_profile` first");
  Profile profile = session().profiler()->result();
  session().set_profiler(nullptr);
  return profile;
}

double Trainer::learning_rate() const { return model_->learning_rate(); }

void Trainer::set_learning_rate(double rate) {
  require_training(program());
  model_->set_learning_rate(rate);
}

std::string Trainer::phase() const {
  const std::vector<std::string>& phases = program().training.phases;
  return phases.empty() ? "" : phases[session().phase()];
}

void Trainer::set_phase(const std::string& name) {
  const std::vector<std::string>& phases = program().training.phases;
  if (phases.empty()) fail("this model has no phase '{}'; compile it with `.phases`", name);
  const auto found = std::ranges::find(phases, name);
  if (found == phases.end())
    fail("this model has no phase '{}'; it has: {}", name, join(phases, ", "));
  session().set_phase(found - phases.begin());
}

const Preprocessing& Trainer::preprocessing() const { return model_->preprocessing(); }

Array Trainer::state(const std::string& name) const {
  const StateCells& cells = session().state();
  if (!cells.contains(name)) {
    fail("there is no state '{}'; this model has: {}", name,
         join(cells, ", ", [](const auto& entry) { return entry.first; }));
  }
  return cells.at(name)->get();
}

std::map<std::string, Array> Trainer::weights() const {
  std::map<std::string, Array> values;
  for (const auto& [name, cell] : session().state()) {
    if (is_weight(name)) values[name] = cell->get();
  }
  return values;
}

void Trainer::set_weights(const std::map<std::string, Array>& weights) {
  const StateCells& cells = session().state();
  for (const auto& [name, value] : weights) {
    if (!is_weight(name) || !cells.contains(name))
      fail("this model has no weight '{}'; use the names that `weights` gives", name);
    if (const TensorType& type = cells.at(name)->type(); value.type() != type) {
      fail("the weight '{}' is {}, not {}; reshape or convert the value", name, to_string(type),
           to_string(value.type()));
    }
  }
  for (const auto& [name, value] : weights) cells.at(name)->set(value);
}

void Trainer::save(const std::string& path) const {
  for (const char* ending : {".keras", ".h5", ".hdf5", ".onnx", ".safetensors", ".pt", ".pth"}) {
    if (!lowercase(path).ends_with(ending)) continue;
    fail("`save` writes Weft's own format, not {}; end the name in .weft, or use `export_model`",
         path);
  }
  const StageScope scope(session().profiler(), Stage::saving);
  leave_to_rank_0("`save`", [&] {
    std::error_code ignored;
    if (const auto name = model_->find_non_finite();
        name && std::filesystem::is_regular_file(path, ignored)) {
      fail_run("'{}' is not finite, so this model does not replace {}; to keep it, name a new file",
               *name, path);
    }
    stream_model_file(path, model_->view());
  });
}

void Trainer::release_arena() { session().release_arenas(); }

void Trainer::reclaim_arena() { session().reclaim_arenas(); }

MemoryPlan Trainer::plan() const { return MemoryPlan(program()); }

const Program& Trainer::program() const { return model_->program(); }

std::vector<int64_t> Trainer::overhead_bytes() { return session().overhead_bytes(); }

Session& Trainer::session() const { return model_->session(); }

}  // namespace weft
