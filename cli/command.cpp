#include "command.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <filesystem>
#include <limits>
#include <span>

#include "flag_values.h"
#include "gramian/front/files.h"
#include "gramian/front/fit_request.h"
#include "gramian/front/process.h"
#include "gramian/front/text.h"
#include "terminal.h"

namespace gramian::cli {
namespace {

constexpr std::int64_t most_threads = 4096;
constexpr std::int64_t most_megabytes = std::int64_t{1} << 30;
constexpr std::int64_t most_folds = 1000;

constexpr const char* program_notes = R"(Examples:
  gramian fit my.csv --target label -o my.model --report my.html
  gramian predict my.model new.csv --proba > predictions.csv

Run `gramian COMMAND --help` for a command's flags.
Exit status: 0 done, 1 failed, 2 wrong command line, 3 kernel refuted by `check`.)";

constexpr const char* fit_notes =
    R"(Whatever is not given is inferred or tuned. A LIST is values with
commas between them, or the flag repeated; every combination is tried.
Without a machine, a kernel or a parameter, validation chooses between a kernel
that is learnt from the table and a tuned SVM. If that would take over ten minutes,
the fit turns --approximate on by itself. So does any fit of a large table that
would miss --time-limit.

Examples:
  gramian fit my.csv --target label -o my.model --report my.html
  gramian fit my.csv --target price --kernel 'rbf,rbf + linear' -C 1,10,100 -o my.model
  gramian fit sensors.csv --task anomaly --nu 0.01 -o sensors.model)";

constexpr const char* predict_notes =
    R"(Columns match by name, in any order, and others are passed over.

Example:
  gramian predict my.model new.csv --proba > predictions.csv)";

constexpr const char* explain_notes =
    R"(Each column gets its Shapley value: how far it moves the answer from `base`.
They add up to `total`. That is the prediction, or a score that is positive for
an anomaly, or the log odds of the second of two classes. With more classes, it
is each class's mean log odds against all the classes.

Example:
  gramian explain my.model new.csv --keep id > reasons.csv)";

constexpr const char* compress_notes =
    R"(Without --vectors or --max-loss, a tenth of the vectors is kept. DATA should be
like the rows to be predicted, and may be the training file. With the target, the
scores are accuracy or R², and intervals and sets are calibrated again.

Example:
  gramian compress my.model my.csv --max-loss 0.005 -o small.model)";

constexpr const char* check_notes = R"(A table is encoded and scaled as `fit` would do it.
The exit status is 3 if the kernel is refuted.

Examples:
  gramian check --kernel 'sigmoid(gamma=0.5, coef0=-1)' my.csv --target label
  gramian check similarities.csv)";

using Take = std::function<void(const std::string&)>;

/// Adds flags to one command, under one heading of its help.
class Flags {
 public:
  Flags(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  /// `take` is called for each occurrence, and its InputError becomes one about the flag.
  CLI::Option* value(const std::string& names, const std::string& what, const std::string& help,
                     const Take& take) {
    const std::string name = names.substr(names.rfind(',') + 1);
    const auto take_all = [name, take](const CLI::results_t& words) {
      try {
        for (const std::string& word : words) take(word);
      } catch (const InputError& cause) {
        throw CLI::ValidationError(name, cause.what());
      }
      return true;
    };
    return app_.add_option(names, take_all, help)->option_text(what)->group(heading_);
  }

  void repeated(const std::string& names, const std::string& what, const std::string& help,
                const Take& take) {
    value(names, what, help, take)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }

  template <class Item, class Read>
  void list(const std::string& names, const std::string& help, std::vector<Item>& items,
            Read read) {
    repeated(names, "LIST", help, [&items, read](const std::string& text) {
      for (const std::string_view word : split_list(text)) items.push_back(read(word));
    });
  }

  CLI::Option* toggle(const std::string& name, const std::string& help,
                      const std::function<void()>& set) {
    return app_.add_flag_callback(name, set, help)->option_text(" ")->group(heading_);
  }

 private:
  CLI::App& app_;
  std::string heading_;
};

template <class Text>
Take store(Text& place) {
  return [&place](const std::string& word) { place = word; };
}

Kernel read_kernel(std::string_view text) { return Kernel::parse(text); }

void add_model(CLI::App& app, Command& command, const std::string& help = "A model from `fit`") {
  Flags(app, "Arguments").value("MODEL", " ", help, store(command.model))->required();
}

void add_data(CLI::App& app, Command& command) {
  Flags(app, "Arguments")
      .value("DATA", " ", "CSV, TSV or LIBSVM text, plain or compressed; - or none: standard input",
             store(command.data));
}

void add_reading(CLI::App& app, TableOptions& options) {
  Flags flags(app, "Reading (found from the content unless given)");
  flags.value("--separator", "CHAR", "Between fields, such as ';' or tab",
              [&](const std::string& word) { options.separator = read_separator(word); });
  flags.value("--decimal", "CHAR", "The decimal mark: '.' or ','",
              [&](const std::string& word) { options.decimal_mark = read_decimal_mark(word); });
  flags.value("--encoding", "NAME", "Such as windows-1252 or UTF-16 (default UTF-8)",
              store(options.encoding));
  CLI::Option* header =
      flags.toggle("--header", "A row names the columns", [&] { options.has_header = true; });
  flags
      .toggle("--no-header", "None does, so they are named 1, 2, ...",
              [&] { options.has_header = false; })
      ->excludes(header);
  flags.toggle("--no-quotes", "A quote is ordinary text", [&] { options.quoted = false; });
  flags.toggle("--no-row-names", "A header that is one cell short lacks the last name",
               [&] { options.row_names = false; });
  flags.value("--date-order", "ORDER", "dmy or mdy, for dates such as 01/02/2024",
              [&](const std::string& word) { options.date_order = read_date_order(word); });
  flags.toggle("--all-rows", "Take even what looks like totals or a header as a row",
               [&] { options.doubtful_rows = DoubtfulRows::accept; });
}

void add_column_types(CLI::App& app, FitRequest& request) {
  Flags flags(app, "Column types (inferred unless given; each may be repeated)");
  const auto add = [&](const std::string& flag, ColumnType type, const std::string& help) {
    flags.repeated(flag, "COLUMN", help, [&request, type](const std::string& name) {
      if (request.column_types.emplace(name, type).first->second != type) {
        throw InputError(fmt::format("the column '{}' is given two types", name));
      }
    });
  };
  add("--number", ColumnType::number, "Numbers, to be scaled; units around them are dropped");
  add("--category", ColumnType::category, "Categories, even if they look like numbers");
  add("--text", ColumnType::text, "Free text, compared by its words");
  add("--sequence", ColumnType::sequence, "Sequences such as DNA, compared by their k-mers");
  add("--date", ColumnType::date, "Dates, with or without a time");
  add("--ignore", ColumnType::ignored, "Not to be used");
  flags.repeated("--literal", "COLUMN", "Keep each spelling as its own category or class, even NA",
                 [&request](const std::string& name) { request.cells.literal.push_back(name); });
  flags.repeated("--missing", "VALUE", "Also means missing; COLUMN=VALUE for one column",
                 [&request](const std::string& entry) { request.cells.missing.push_back(entry); });
}

void add_general(CLI::App& app, Command& command) {
  Flags flags(app, "General");
  flags.toggle("--json", "Print JSON", [&] { command.json = true; });
  flags.value("--seed", "N", "Draws folds, held-out rows and samples (default 0)",
              [&](const std::string& word) {
                command.request.seed =
                    parse_whole_number(word, 0, std::numeric_limits<std::int64_t>::max());
              });
  flags.value("--device", "NAME", "cpu (default), or cuda for a GPU",
              [&](const std::string& word) { command.context.device = device_named(word); });
  flags.value(
      "--threads", "N", "Default: every core, or OMP_NUM_THREADS", [&](const std::string& word) {
        command.context.threads = static_cast<int>(parse_whole_number(word, 1, most_threads));
      });
  flags.value("--memory", "MB", "For caches and work space (default: a third of what is free)",
              [&](const std::string& word) {
                command.context.memory_budget = parse_whole_number(word, 1, most_megabytes) << 20;
              });
}

void add_threshold(Flags& flags, FitRequest& request) {
  flags.value("--threshold", "[CLASS=]P",
              "Predict CLASS (default: the second of two) from this probability",
              [&](const std::string& word) { read_threshold(word, request); });
}

void add_confidence(Flags& flags, const std::string& help, Command& command) {
  flags.value("--confidence", "LEVEL", help, [&](const std::string& word) {
    command.confidence_level = read_confidence_level(word);
  });
}

void add_fit(CLI::App& app, Command& command) {
  FitRequest& request = command.request;
  add_data(app, command);
  Flags flags(app, "Options");
  flags.value("-t,--target", "COLUMN", "The column to predict; LIBSVM text needs none",
              store(request.target));
  flags.value("-o,--output", "MODEL", "Where to save the model", store(command.output));
  flags.value("--report", "FILE.html", "Also write a page of pictures and scores",
              store(command.report));
  flags.value("--task", "NAME", "classification, regression or anomaly (default: from the target)",
              [&](const std::string& word) { request.task = read_task(word); });
  flags.value("--machine", "NAME",
              "learned, svm, logistic, ridge or perceptron (default: the best)",
              [&](const std::string& word) {
                request.machine = read_machine(word);
                request.learn_kernel = !request.machine;
              });
  flags.value("--metric", "NAME",
              "To choose by: log-loss (default), accuracy, balanced-accuracy, f1 or auc; rmse "
              "(default), r2 or mae",
              store(request.metric));
  add_threshold(flags, request);
  flags.value("--time-limit", "SECONDS", "Give the best model that is found in this time",
              [&](const std::string& word) { request.time_limit = read_seconds(word); });
  // Its value must follow an equals sign, so that the bare flag does not take the file's name.
  flags
      .value("--approximate", "[=HOW]",
             "Train fast on many rows: auto, cells, low_rank, cells:N, low_rank:N or no",
             [&](const std::string& word) { request.approximate = read_approximation(word); })
      ->expected(0);

  Flags rows(app, "Rows");
  rows.value("--group", "COLUMN", "Rows of one subject stay on one side of every split",
             store(request.group_column));
  rows.value("--time", "COLUMN", "Every split tests on later rows than it trains on",
             store(request.time_column));
  rows.value("--weight", "COLUMN", "How much each row counts, in the fit and the scores",
             store(request.weight_column));
  rows.value("--class-weight", "NAME", "balanced: each class counts as much as any other",
             [&](const std::string& word) { request.balance_classes = read_class_weight(word); });

  SearchSpace& space = request.space;
  Flags tuning(app, "Tuning");
  tuning.list("-k,--kernel", "Expressions, such as rbf or 'poly(degree=2) + linear'", space.kernels,
              read_kernel);
  tuning.list("-C", "The cost of an error; inf for a hard margin; 1/alpha for ridge", space.c,
              read_c);
  tuning.list("--gamma", "For the kernels that leave it out, on the scaled columns", space.gamma,
              read_gamma);
  tuning.list("--epsilon", "Half the width of the regression tube, in the target's units",
              space.epsilon, read_epsilon);
  tuning.list("--nu", "The false-alarm rate for anomalies; otherwise selects nu-SVC or nu-SVR",
              space.nu, read_nu);
  tuning.value("--folds", "N", "Of cross-validation (default 5)", [&](const std::string& word) {
    space.folds = static_cast<int>(parse_whole_number(word, 2, most_folds));
    request.insists_on_folds = true;
  });
  add_column_types(app, request);
  app.footer(fit_notes);
}

void add_keep(Flags& flags, Command& command) {
  flags.repeated("--keep", "COLUMN", "Copy this column to the output; may be repeated",
                 [&](const std::string& name) { command.kept.push_back(name); });
}

void add_verbatim(Flags& flags, Command& command) {
  flags.toggle("--verbatim", "Put no ' before a cell that a spreadsheet would run as a formula",
               [&] { command.verbatim = true; });
}

void add_predict(CLI::App& app, Command& command) {
  add_model(app, command);
  add_data(app, command);
  Flags flags(app, "Options");
  flags.toggle("--proba", "Add a column probability_CLASS for each class",
               [&] { command.probabilities = true; });
  add_confidence(flags, "Add an interval, or a set of classes, at a level such as 0.9", command);
  flags.toggle("--p-values", "For anomalies, add a column p_value",
               [&] { command.p_values = true; });
  add_keep(flags, command);
  add_threshold(flags, command.request);
  add_verbatim(flags, command);
  app.footer(predict_notes);
}

void add_explain(CLI::App& app, Command& command) {
  add_model(app, command);
  add_data(app, command);
  Flags flags(app, "Options");
  flags.value("--background", "FILE", "The rows to compare with (default: 50 rows of training)",
              store(command.background));
  add_keep(flags, command);
  add_threshold(flags, command.request);
  add_verbatim(flags, command);
  app.footer(explain_notes);
}

void add_eval(CLI::App& app, Command& command) {
  add_model(app, command);
  add_data(app, command);
  Flags flags(app, "Options");
  add_threshold(flags, command.request);
  add_confidence(flags, "Also measure the intervals or sets of a level such as 0.9", command);
  flags.value("--weight", "COLUMN", "How much each row counts in the scores",
              store(command.request.weight_column));
  flags.value("--report", "FILE.html", "Also write a page that explains the model on these rows",
              store(command.report));
  app.footer("DATA must have the target column. Rows that the model was trained on flatter it.");
}

void add_compress(CLI::App& app, Command& command) {
  add_model(app, command, "A model from `fit`, Python, C++ or svm-train");
  add_data(app, command);
  Flags flags(app, "Options");
  flags.value("-o,--output", "FILE", "Where to save the compressed model", store(command.output));
  flags.value("--n-vectors,--vectors", "N", "The most vectors to keep, over all classes",
              [&](const std::string& word) {
                command.compression.vectors =
                    parse_whole_number(word, 1, std::numeric_limits<Index>::max());
              });
  flags.value("--max-loss", "L", "Keep the fewest that lose at most this much score, such as 0.005",
              [&](const std::string& word) { command.compression.max_loss = read_loss(word); });
  Flags numbers(app, "For a model that is not from `fit`");
  numbers.value("-t,--target", "COLUMN", "The target; the other columns are the features, in order",
                store(command.request.target));
  numbers.toggle("--zero-based", "LIBSVM text gives the first feature the index 0, and not 1",
                 [&] { command.zero_based = true; });
  app.footer(compress_notes);
}

void add_info(CLI::App& app, Command& command) {
  add_model(app, command, "A model from `fit`, Python, C++ or svm-train");
}

void add_check(CLI::App& app, Command& command) {
  add_data(app, command);
  Flags flags(app, "Options");
  flags.value(
      "-k,--kernel", "EXPR", "The kernel; without it, DATA is a square matrix of its values",
      [&](const std::string& text) { command.request.space.kernels = {read_kernel(text)}; });
  flags.value("-t,--target", "COLUMN", "A column to leave out", store(command.request.target));
  add_column_types(app, command.request);
  app.footer(check_notes);
}

void add_plot(CLI::App& app, Command& command) {
  add_model(app, command);
  add_data(app, command);
  Flags(app, "Options")
      .value("-o,--output", "FILE.svg", "Where to write it; - for standard output",
             store(command.output))
      ->required();
  app.footer(
      "One or two features are drawn in their own units, and more by kernel PCA.\n"
      "DATA need not have the target column.");
}

void add_export(CLI::App& app, Command& command) {
  add_model(app, command, "A model from `fit`, Python, C++ or svm-train");
  Flags(app, "Options")
      .value("-o,--output", "FILE",
             "NAME.c writes C99, with NAME.h beside it; NAME.onnx writes ONNX",
             store(command.output))
      ->required();
  Flags flags(app, "For a LIBSVM model");
  flags.value("--features", "N", "How many features a row has (default: as many as it uses)",
              [&](const std::string& word) {
                command.features = parse_whole_number(word, 1, std::numeric_limits<Index>::max());
              });
  flags.toggle("--zero-based", "The first feature has the index 0, and not 1",
               [&] { command.zero_based = true; });
  app.footer("Example:\n  gramian export my.model -o model.c");
}

/// The other commands take only a model.
bool takes_data(ExitStatus (*run)(const Command&)) { return run != run_info && run != run_export; }

void add_commands(CLI::App& program, Command& command) {
  const auto add = [&](const char* name, const char* help, void (*add_flags)(CLI::App&, Command&),
                       ExitStatus (*run)(const Command&)) {
    CLI::App& app = *program.add_subcommand(name, help)->group("Commands");
    add_flags(app, command);
    if (takes_data(run)) add_reading(app, command.reading);
    if (run != run_export) add_general(app, command);
    app.callback([&command, run] { command.run = run; });
  };
  add("fit", "Train, tune and score a model on a table", add_fit, run_fit);
  add("predict", "Write a prediction for each row, as CSV", add_predict, run_predict);
  add("explain", "Write each column's share in each prediction, as CSV", add_explain, run_explain);
  add("eval", "Score a model on rows whose target is known", add_eval, run_eval);
  add("compress", "Make a smaller and faster model of fewer vectors", add_compress, run_compress);
  add("info", "Describe a model file", add_info, run_info);
  add("check", "Test a kernel or a matrix for Mercer's condition", add_check, run_check);
  add("plot", "Draw a model among the rows of a table, as SVG", add_plot, run_plot);
  add("export", "Write a model as C99 or ONNX", add_export, run_export);
}

[[noreturn]] void refuse(const CLI::App& program, std::string_view cause) {
  const auto chosen = program.get_subcommands();
  throw UsageError(fmt::format("{}\nRun `gramian {}--help` for the usage.", cause,
                               chosen.empty() ? "" : chosen[0]->get_name() + ' '));
}

bool names_approximation(std::string_view word) {
  try {
    read_approximation(word.substr(0, word.find(':')));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

/// The parser takes a value that is set apart from --approximate for DATA, and then blames the
/// real DATA or a missing file.
void refuse_detached_approximation(const CLI::App& program, std::span<const std::string> words) {
  if (!program.got_subcommand("fit")) return;
  for (std::size_t k = 1; k < words.size(); ++k) {
    std::error_code ignored;
    if (words[k - 1] != "--approximate" || !names_approximation(words[k]) ||
        std::filesystem::exists(words[k], ignored))
      continue;
    refuse(program, fmt::format("the value of --approximate must follow an equals sign: "
                                "--approximate={}",
                                printable(words[k])));
  }
}

void check_fit_flags(const CLI::App& program, const FitRequest& request) {
  try {
    check_without_table(request);
  } catch (const InputError& error) {
    refuse(program, error.what());
  }
}

}  // namespace

std::optional<Command> read_command(const std::vector<std::string>& words) {
  CLI::App program("From a table to a tuned, checked and pictured kernel machine.", "gramian");
  program.set_version_flag("--version", "gramian " GRAMIAN_VERSION, "Print the version and exit");
  program.require_subcommand(0, 1);
  // Otherwise, on Windows, a path that starts with a slash could be taken for a flag.
  program.allow_windows_style_options(false);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  program.get_formatter()->label("Positionals", "Arguments");
  program.get_formatter()->column_width(24);
  Command command;
  add_commands(program, command);
  // Set last, or the commands would inherit it.
  program.footer(program_notes);
  try {
    // CLI11 takes the arguments backwards, and without the name of the program.
    program.parse(std::vector<std::string>(words.rbegin(), words.rend() - (words.empty() ? 0 : 1)));
  } catch (const CLI::CallForVersion& version) {
    write_standard_output(fmt::format("{}\n", version.what()));
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    write_standard_output(program.help());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    refuse_detached_approximation(program, words);
    refuse(program, error.what());
  }
  refuse_detached_approximation(program, words);
  if (command.run == run_fit) check_fit_flags(program, command.request);
  if (command.run == nullptr) {
    refuse(program,
           "name a command: fit, predict, explain, eval, compress, info, check, plot or export");
  }
  if (takes_data(command.run) && program.get_subcommands()[0]->count("DATA") == 0) {
    if (is_terminal(StandardStream::input)) refuse(program, "DATA is required");
    command.data = standard_stream;
  }
  return command;
}

}  // namespace gramian::cli
