#pragma once

#include <any>
#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <typeinfo>

#include "weft/runtime/fit/callback_state.h"
#include "weft/runtime/fit/run.h"

namespace weft {
namespace detail {

/// The hooks of a callback, in the order in which they are called.
class Hooks {
 public:
  virtual ~Hooks() = default;

  /// On resume, with what `save` gave. Not called if the checkpoint has nothing of this callback.
  virtual void load(const CallbackState& state) = 0;
  /// Before any update, also on resume. The place to refuse a setting.
  virtual void on_begin(Run& run) = 0;
  virtual void before_step(Run& run) = 0;
  virtual void after_step(Run& run) = 0;
  /// After validation. The epoch is already the last of `run.history()`.
  virtual void on_epoch_end(Run& run, const Epoch& epoch) = 0;
  /// For each checkpoint, once all callbacks have seen its step or epoch.
  virtual void save(CallbackState& state) = 0;
  /// After the last checkpoint, and before the final model is written. It is called again when a
  /// run that has ended is resumed.
  virtual void on_end(Run& run, Ending ending) = 0;

  /// The settings that change the run's result, which a resume must repeat. Empty if there are
  /// none. It is asked first of all.
  virtual std::string settings() const = 0;
  /// What its state is kept under in a checkpoint.
  virtual std::string state_name() const = 0;
  virtual const std::type_info& type() const = 0;
};

// A hook is found by its name, so that one with the wrong parameters fails to compile. A template
// or an overloaded one has no address, and is found by a call.
template <class T>
concept HasLoad =
    requires { &T::load; } || requires(T& own, const CallbackState& state) { own.load(state); };
template <class T>
concept HasOnBegin =
    requires { &T::on_begin; } || requires(T& own, Run& run) { own.on_begin(run); };
template <class T>
concept HasBeforeStep =
    requires { &T::before_step; } || requires(T& own, Run& run) { own.before_step(run); };
template <class T>
concept HasAfterStep =
    requires { &T::after_step; } || requires(T& own, Run& run) { own.after_step(run); };
template <class T>
concept HasOnEpochEnd = requires {
  &T::on_epoch_end;
} || requires(T& own, Run& run, const Epoch& epoch) { own.on_epoch_end(run, epoch); };
template <class T>
concept HasSave =
    requires { &T::save; } || requires(T& own, CallbackState& state) { own.save(state); };
template <class T>
concept HasOnEnd = requires { &T::on_end; } ||
                   requires(T& own, Run& run, Ending ending) { own.on_end(run, ending); };

template <class T>
concept HasHook =
    HasOnBegin<T> || HasBeforeStep<T> || HasAfterStep<T> || HasOnEpochEnd<T> || HasOnEnd<T> ||
    std::invocable<T&, Run&, const Epoch&> || std::invocable<T&, const Epoch&>;

/// One of Keras or Lightning, which would never be called.
template <class T>
concept HasForeignHook =
    requires { &T::on_train_begin; } || requires { &T::on_train_start; } ||
    requires { &T::on_train_end; } || requires { &T::on_epoch_begin; } ||
    requires { &T::on_train_epoch_start; } || requires { &T::on_train_epoch_end; } ||
    requires { &T::on_batch_begin; } || requires { &T::on_batch_end; } ||
    requires { &T::on_train_batch_begin; } || requires { &T::on_train_batch_start; } ||
    requires { &T::on_train_batch_end; };

template <class T>
concept IsCallback = HasForeignHook<T> || HasHook<T>;

/// Calls those hooks that `Held` has, or what it refers to.
template <class Held>
class HooksOf final : public Hooks {
  using T = std::remove_reference_t<std::unwrap_reference_t<Held>>;
  static_assert(!HasForeignHook<T>,
                "Weft's hooks are on_begin, before_step, after_step, on_epoch_end and on_end; "
                "rename this callback's to those");

 public:
  explicit HooksOf(Held held) : own_(std::move(held)) {}

  void load(const CallbackState& state) override {
    if constexpr (HasLoad<T>) own_.load(state);
  }
  void on_begin(Run& run) override {
    if constexpr (HasOnBegin<T>) own_.on_begin(run);
  }
  void before_step(Run& run) override {
    if constexpr (HasBeforeStep<T>) own_.before_step(run);
  }
  void after_step(Run& run) override {
    if constexpr (HasAfterStep<T>) own_.after_step(run);
  }
  void on_epoch_end(Run& run, const Epoch& epoch) override {
    if constexpr (HasOnEpochEnd<T>)
      own_.on_epoch_end(run, epoch);
    else if constexpr (std::invocable<T&, Run&, const Epoch&>)
      own_(run, epoch);
    else if constexpr (std::invocable<T&, const Epoch&>)
      own_(epoch);
  }
  void save(CallbackState& state) override {
    if constexpr (HasSave<T>) own_.save(state);
  }
  void on_end(Run& run, Ending ending) override {
    if constexpr (HasOnEnd<T>) own_.on_end(run, ending);
  }
  std::string settings() const override {
    if constexpr (requires { &T::settings; })
      return own_.settings();
    else
      return "";
  }
  std::string state_name() const override {
    if constexpr (requires { &T::state_name; })
      return own_.state_name();
    else
      return typeid(T).name();
  }
  const std::type_info& type() const override { return typeid(T); }

 private:
  std::unwrap_reference_t<Held> own_;
};

}  // namespace detail

struct Checkpoint;

/// Takes part in `fit`: a function of `(const Epoch&)` or `(Run&, const Epoch&)` for each epoch's
/// end, or a struct with any of these member functions, which are called in this order:
///
///   std::string settings()            Those that change the result, which a resume must repeat.
///   load(const CallbackState&)        On resume, with what `save` gave.
///   on_begin(Run&)                    Before any update, also on resume.
///   before_step(Run&), after_step(Run&)
///   on_epoch_end(Run&, const Epoch&)  After validation.
///   save(CallbackState&)              For each checkpoint.
///   on_end(Run&, Ending)              After the last checkpoint, before the final model.
///
/// A checkpoint keeps the state under the type's name, or under `std::string state_name()` if there
/// is one, which lets a type be renamed. Other names that start with `on_`, `before_` or `after_`
/// are kept for later hooks.
///
/// Each `fit` works on a fresh copy. To see a callback's members afterwards, pass `std::ref(it)`.
class Callback {
 public:
  /// `origin` is for Weft itself: the plain struct that a built-in callback was made from.
  template <class T>
    requires detail::IsCallback<std::remove_reference_t<std::unwrap_reference_t<T>>>
  Callback(T own, std::any origin = {})
      : start_([own = std::move(own)] { return std::make_unique<detail::HooksOf<T>>(own); }),
        origin_(std::move(origin)) {}
  Callback(const Checkpoint& checkpoint);

  /// For Weft itself: the copy for one `fit`. Null for a Checkpoint, whose work the loop does.
  std::unique_ptr<detail::Hooks> start() const { return start_ ? start_() : nullptr; }
  /// Null unless this was made from that built-in struct, such as EarlyStopping.
  template <class BuiltIn>
  const BuiltIn* as() const {
    return std::any_cast<BuiltIn>(&origin_);
  }

 private:
  std::function<std::unique_ptr<detail::Hooks>()> start_;
  std::any origin_;
};

}  // namespace weft
