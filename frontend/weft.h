#pragma once

// All of Weft's public API, and the only header to include: those below may move.
//
// Later releases keep source that uses it compiling, with the same meaning. They make no promise of
// binary compatibility. They may add names, overloads, parameters that have defaults, and values
// anywhere in an enum. A struct may gain members at its end; Recipe, Scanned and data::Splits gain
// none. Nothing is public that is marked as for Weft itself, or is in a namespace `detail`,
// `frontend`, `ir` or `runtime`, but for the constructors and public members that a layer inherits.
#include "weft/frontend/exchange/exchange.h"
#include "weft/frontend/fetch.h"
#include "weft/frontend/function.h"
#include "weft/frontend/grad.h"
#include "weft/frontend/nn/layers.h"
#include "weft/frontend/nn/model.h"
#include "weft/frontend/nn/sequences.h"
#include "weft/frontend/nn/sequential.h"
#include "weft/frontend/nn/weights_file.h"
#include "weft/frontend/ops.h"
#include "weft/frontend/runner.h"
#include "weft/frontend/scan.h"
#include "weft/frontend/train.h"
#include "weft/frontend/zoo.h"
#include "weft/runtime/callbacks/callbacks.h"
#include "weft/runtime/data/load.h"
#include "weft/runtime/data/predictions_file.h"
#include "weft/runtime/devices/gpu_survey.h"
#include "weft/runtime/files/npy.h"
#include "weft/runtime/files/safetensors.h"
#include "weft/runtime/fit/status.h"
#include "weft/runtime/numerics/numerics_error.h"
#include "weft/runtime/ranks/ranks.h"
#include "weft/support/error.h"
#include "weft/support/version.h"
