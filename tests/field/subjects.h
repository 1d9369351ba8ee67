// Models that between them have every component and every kind of shape. Each new model costs a GPU seconds
// of compiling, so tests choose theirs from here.
#pragma once

#include <map>
#include <string>

#include "warpfuse/field/model.h"

namespace warpfuse::field {

struct Subject {
  int n_inputs;
  int n_outputs;  ///< 0 for the config's encoding on its own
  Config config;
  float overshoot = 0;  ///< how far inputs go outside [0, 1]
  float max_level = 1;
  Method method = Method::kAuto;
};

/// Further checks. Each costs a GPU more kernels or much time, so a subject gets only those in which it could
/// differ.
enum Extras : uint8_t {
  kLarge = 1,     ///< a batch of a hundred thousand
  kHuge = 2,      ///< and of a million
  kSecond = 4,    ///< second derivatives
  kPdf = 8,       ///< training with a pdf as well as without
  kAlone = 16,    ///< backward passes with some results left out
  kExtreme = 32,  ///< a tiny and an enormous d_output
};

struct Example {
  Subject subject;
  int extras = 0;
};

const std::map<std::string, Example>& example_models();

/// With lively parameters, which are the same every time.
Model make_model(const Stream& stream, const Subject& subject);

}  // namespace warpfuse::field
