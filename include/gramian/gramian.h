#ifndef GRAMIAN_GRAMIAN_H
#define GRAMIAN_GRAMIAN_H

#include "gramian/approximation.h"
#include "gramian/context.h"
#include "gramian/data.h"
#include "gramian/error.h"
#include "gramian/expansion.h"
#include "gramian/explain.h"
#include "gramian/export.h"
#include "gramian/feature_maps.h"
#include "gramian/incremental.h"
#include "gramian/kernel.h"
#include "gramian/learn_kernel.h"
#include "gramian/libsvm_format.h"
#include "gramian/linear.h"
#include "gramian/logistic.h"
#include "gramian/margin.h"
#include "gramian/mercer.h"
#include "gramian/model.h"
#include "gramian/model_file.h"
#include "gramian/options.h"
#include "gramian/pca.h"
#include "gramian/perceptron.h"
#include "gramian/ridge.h"
#include "gramian/train.h"
#include "gramian/tune.h"

#endif
