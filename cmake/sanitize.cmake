set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
# -O1 keeps the solver's tests quick, and -g1 gives line numbers without slowing the build.
add_compile_options(${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})
