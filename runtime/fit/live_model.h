#pragma once

#include <any>
#include <optional>

#include "weft/runtime/files/model_file.h"
#include "weft/runtime/images/preprocessing.h"
#include "weft/runtime/session.h"
#include "weft/runtime/trainer.h"

namespace weft::runtime {

/// What a Trainer and its copies share: the session, and all that is saved with its state.
class LiveModel {
 public:
  explicit LiveModel(std::shared_ptr<Session> session);

  Session& session() const;
  const Program& program() const { return session().program(); }
  /// Compiles the model anew if its arithmetic differs, where there is a compiler and the memory.
  /// References to the session and the program do not outlast this.
  void adopt(const Arithmetic& arithmetic);

  const Preprocessing& preprocessing() const { return preprocessing_; }
  void set_preprocessing(Preprocessing preprocessing);

  // These two neither wait for the devices nor allocate.
  double learning_rate() const;
  void set_learning_rate(double rate);
  /// The rate that the user gave, whatever a run's callbacks have made of it since.
  double given_learning_rate() const { return given_learning_rate_; }

  /// The content of a `.weft` file: all state but the run's own, as it is when it is written.
  ModelView view() const;
  /// The name of something in there that training changes and that is not finite, if there is any.
  std::optional<std::string> find_non_finite() const;

  bool is_fitting = false;

  // These three are empty where there is no compiler.

  /// Replaces a session with one that has the same state and this arithmetic, if the memory allows.
  std::function<void(std::shared_ptr<Session>&, const Arithmetic&)> refit;
  /// A second session on the same devices, with a copy of the state, that checks numerics.
  std::function<std::shared_ptr<Session>(Session&)> checked_copy;
  /// What the compiler needs, besides a `.weft` file, to make this model again.
  std::any unsaved;

 private:
  std::shared_ptr<Session> session_;
  Preprocessing preprocessing_;
  std::optional<ModelDefinition> definition_;  ///< Once it differs from the program's.
  StateCell* learning_rate_;                   ///< Null if the model cannot be trained.
  double given_learning_rate_;
};

}  // namespace weft::runtime
