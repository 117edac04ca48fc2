#ifndef GRAMIAN_STORE_PREDICTOR_SECTIONS_H
#define GRAMIAN_STORE_PREDICTOR_SECTIONS_H

#include <string>

#include "gramian/front/sections.h"
#include "model/predictor.h"

namespace gramian {

/// Stores the machine inside another model. It keeps its usual sections, but "machine" becomes
/// `owner`. Its own kind goes to "OWNER.machine", and its sigmoids to "OWNER.sigmoids".
void put_predictor(const Predictor& machine, const std::string& owner, Sections& sections);

/// The owner has to give the result its classes, and to check that the sigmoids suit them.
Predictor get_predictor(const Sections& sections, const std::string& owner,
                        const NamedFunctions& functions = {});

}  // namespace gramian

#endif
