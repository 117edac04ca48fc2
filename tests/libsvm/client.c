/* A C program that uses libsvm.so.4 in the ways real clients do. Under the sanitizers it also
 * checks who owns what. */

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "svm.h"

#define CHECK(condition) check(condition, #condition, __LINE__)

enum { ROWS = 90, THREADS = 4 };

static struct svm_node nodes[ROWS][3];
static struct svm_node* rows[ROWS];
static double labels[ROWS];
static const struct svm_problem problem = {ROWS, labels, rows};
static const struct svm_parameter defaults = {.svm_type = C_SVC,
                                              .kernel_type = RBF,
                                              .gamma = 0.5,
                                              .cache_size = 10,
                                              .eps = 1e-3,
                                              .C = 10,
                                              .nu = 0.3,
                                              .p = 0.1,
                                              .shrinking = 1};
static int logs_seen = 0;

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "client.c:%d: %s does not hold\n", line, condition);
  exit(1);
}

static int near(double a, double b) { return fabs(a - b) < 1e-4; }

static void count_logs(const char* text) { logs_seen += strstr(text, "obj = ") != NULL; }

/* Three clusters, well apart, with the labels 7, 2 and -3. */
static void make_problem(void) {
  for (int i = 0; i < ROWS; ++i) {
    nodes[i][0] = (struct svm_node){1, 3 * (i % 3) + sin(i)};
    nodes[i][1] = (struct svm_node){4, cos(7.0 * i)};
    nodes[i][2] = (struct svm_node){-1, 0};
    rows[i] = nodes[i];
    labels[i] = 7 - 5 * (i % 3);
  }
}

static void* predict_all(void* model) {
  for (int i = 0; i < ROWS; ++i) CHECK(svm_predict(model, rows[i]) == labels[i]);
  return NULL;
}

static void predict_from_threads(struct svm_model* model) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; ++i) {
    CHECK(pthread_create(&threads[i], NULL, predict_all, model) == 0);
  }
  for (int i = 0; i < THREADS; ++i) pthread_join(threads[i], NULL);
}

static void trained_model_points_into_the_problem(void) {
  struct svm_model* model = svm_train(&problem, &defaults);
  CHECK(model != NULL && logs_seen > 0);
  CHECK(model->nr_class == 3 && model->free_sv == 0 && model->probA == NULL);
  CHECK(model->label[0] == 7 && model->label[1] == 2 && model->label[2] == -3);
  CHECK(model->l > 0 && model->nSV[0] + model->nSV[1] + model->nSV[2] == model->l);
  for (int i = 0; i < model->l; ++i) CHECK(model->SV[i] == rows[model->sv_indices[i] - 1]);
  predict_from_threads(model);
  svm_free_and_destroy_model(&model);
  CHECK(model == NULL);
  svm_free_and_destroy_model(&model);
}

static void loaded_model_survives_a_move_of_its_struct(void) {
  struct svm_model* model = svm_train(&problem, &defaults);
  CHECK(svm_save_model("client.model", model) == 0);
  svm_free_and_destroy_model(&model);
  model = svm_load_model("client.model");
  CHECK(model != NULL && remove("client.model") == 0);
  struct svm_model moved = *model;
  free(model);
  CHECK(moved.free_sv == 1 && moved.sv_indices == NULL && moved.param.gamma == 0.5);
  CHECK(moved.SV[0][0].index == 1 && moved.SV[0][1].index == 4 && moved.SV[0][2].index == -1);
  predict_from_threads(&moved);
  svm_free_model_content(&moved);
  CHECK(moved.SV == NULL && moved.rho == NULL);
}

static void edits_of_a_trained_model_take_effect(void) {
  struct svm_parameter param = defaults;
  param.svm_type = EPSILON_SVR;
  struct svm_model* model = svm_train(&problem, &param);
  CHECK(model->nr_class == 2 && model->label == NULL && model->nSV == NULL);
  const double before = svm_predict(model, rows[0]);
  model->rho[0] -= 100;
  CHECK(fabs(svm_predict(model, rows[0]) - before - 100) < 1e-2);
  for (int i = 0; i < model->l; ++i) model->sv_coef[0][i] = 0;
  CHECK(near(svm_predict(model, rows[0]), -model->rho[0]));
  svm_free_and_destroy_model(&model);
}

/* Every address stays the same, as when a binding rebuilds its model on each call. */
static void assembled_model_is_never_stale(void) {
  struct svm_node vector[] = {{1, 2}, {-1, 0}};
  struct svm_node* vectors[] = {vector};
  double coefficient = 3;
  double* coefficients[] = {&coefficient};
  double rho = 1;
  struct svm_model model = {.param = {.svm_type = EPSILON_SVR, .kernel_type = LINEAR},
                            .nr_class = 2,
                            .l = 1,
                            .SV = vectors,
                            .sv_coef = coefficients,
                            .rho = &rho};
  const struct svm_node x[] = {{1, 5}, {2, 7}, {-1, 0}};
  CHECK(near(svm_predict(&model, x), 3 * 2 * 5 - 1));
  vector[0].value = 4;
  CHECK(near(svm_predict(&model, x), 3 * 4 * 5 - 1));
  vector[0].index = 2;
  CHECK(near(svm_predict(&model, x), 3 * 4 * 7 - 1));
  model.param.kernel_type = RBF;
  CHECK(near(svm_predict(&model, x), 3 - 1)); /* With gamma 0 the kernel is 1. */
  model.param.gamma = 0.01;
  CHECK(near(svm_predict(&model, x), 3 * exp(-0.01 * (25 + 9)) - 1));
  model.rho = NULL;
  CHECK(isnan(svm_predict(&model, x)));
}

static void assembled_model_is_freed_by_the_library(void) {
  struct svm_model* model = calloc(1, sizeof *model);
  *model =
      (struct svm_model){.param = {.svm_type = ONE_CLASS}, .nr_class = 2, .l = 1, .free_sv = 1};
  model->SV = malloc(sizeof(void*));
  model->SV[0] = malloc(sizeof nodes[1]);
  memcpy(model->SV[0], nodes[1], sizeof nodes[1]);
  model->sv_coef = malloc(sizeof(double*));
  model->sv_coef[0] = malloc(sizeof(double));
  model->sv_coef[0][0] = 1;
  model->rho = calloc(1, sizeof(double));
  CHECK(svm_predict(model, rows[1]) == 1);
  svm_free_and_destroy_model(&model);
}

static void one_class_of_labels_always_wins(void) {
  double same[] = {5, 5, 5};
  const struct svm_problem lone = {3, same, rows};
  struct svm_parameter param = defaults;
  param.probability = 1;
  struct svm_model* model = svm_train(&lone, &param);
  CHECK(model != NULL && model->nr_class == 1 && model->l == 0);
  CHECK(svm_check_probability_model(model));
  double probability = 0;
  CHECK(svm_predict_probability(model, rows[7], &probability) == 5 && probability == 1);
  CHECK(svm_predict_values(model, rows[7], NULL) == 5);
  CHECK(svm_save_model("client.model", model) == 0);
  svm_free_and_destroy_model(&model);
  model = svm_load_model("client.model");
  CHECK(model != NULL && remove("client.model") == 0 && svm_predict(model, rows[7]) == 5);
  svm_free_and_destroy_model(&model);
}

static double held_out_sum(unsigned seed) {
  struct svm_parameter param = defaults;
  param.svm_type = EPSILON_SVR;
  double predictions[ROWS];
  srand(seed);
  svm_cross_validation(&problem, &param, 3, predictions);
  double sum = 0;
  for (int i = 0; i < ROWS; ++i) sum += predictions[i];
  return sum;
}

static void only_folds_draw_from_rand(void) {
  const double first_sum = held_out_sum(1);
  CHECK(held_out_sum(1) == first_sum && held_out_sum(2) != first_sum);
  srand(3);
  const int first_draw = rand();
  srand(3);
  struct svm_model* model = svm_train(&problem, &defaults);
  CHECK(rand() == first_draw);
  svm_free_and_destroy_model(&model);
}

static void failures_are_return_values(void) {
  struct svm_parameter param = defaults;
  param.C = -1;
  CHECK(svm_check_parameter(&problem, &param) != NULL && svm_train(&problem, &param) == NULL);
  CHECK(svm_check_parameter(NULL, &defaults) == NULL);
  double predictions[ROWS] = {0};
  svm_cross_validation(&problem, &defaults, 1, predictions);
  CHECK(isnan(predictions[0]) && isnan(predictions[ROWS - 1]));
  CHECK(svm_load_model("no-such-folder/model") == NULL);

  struct svm_model* model = svm_train(&problem, &defaults);
  CHECK(svm_save_model("no-such-folder/model", model) == -1);
  const struct svm_node x[] = {{1, NAN}, {-1, 0}};
  double values[3] = {0};
  CHECK(isnan(svm_predict_values(model, x, values)) && isnan(values[2]));
  svm_free_and_destroy_model(&model);
}

static void weights_are_freed(void) {
  struct svm_parameter param = defaults;
  param.weight_label = malloc(sizeof(int));
  param.weight = malloc(sizeof(double));
  svm_destroy_param(&param);
  CHECK(param.weight_label == NULL && param.weight == NULL);
}

int main(void) {
  CHECK(libsvm_version == 337);
  make_problem();
  svm_set_print_string_function(count_logs);
  trained_model_points_into_the_problem();
  loaded_model_survives_a_move_of_its_struct();
  edits_of_a_trained_model_take_effect();
  assembled_model_is_never_stale();
  assembled_model_is_freed_by_the_library();
  one_class_of_labels_always_wins();
  only_folds_draw_from_rand();
  failures_are_return_values();
  weights_are_freed();
  return 0;
}
