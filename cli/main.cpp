#include "gramian/front/process.h"
#include "program.h"

int main(int argc, char** argv) {
  return gramian::cli::run_program(gramian::command_line(argc, argv));
}
