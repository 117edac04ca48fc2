# All that a build and the tests need, from conda-forge. `make conda` installs it into .conda/.
# CMake downloads protozero, which is only headers.
name: gramian
channels: [conda-forge, nodefaults]
dependencies:
  - gxx=14
  - conda-gcc-specs
  - cmake>=3.21
  - ninja
  - python=3.13
  # The libraries.
  - cli11
  - eigen=3.4
  - fmt
  - libarchive
  - libhwy
  - libutf8proc
  - nlohmann_json
  - tbb-devel
  - zlib
  # For the tests.
  - clang
  - gmock
  - gtest
  - libsvm
  - rapidcheck
  - time
