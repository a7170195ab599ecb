# Fills the folder BUNDLE from PROGRAM, the LIBPQ that it loads by name, the folder OBSERVERS and the tree SOURCE; see
# bundle.cmake.
file(REMOVE_RECURSE ${BUNDLE})
file(MAKE_DIRECTORY ${BUNDLE}/lib)
file(COPY_FILE ${PROGRAM} ${BUNDLE}/kernelgraph)
file(COPY ${OBSERVERS} DESTINATION ${BUNDLE}/lib)

# The C and C++ runtimes stay the host's: its drivers are loaded into the same process, and may need
# newer ones than ours.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${PROGRAM} LIBRARIES ${LIBPQ} RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\\+\\+)\\.so")
foreach(library IN LISTS libraries LIBPQ)
  cmake_path(GET library FILENAME name)
  file(REAL_PATH ${library} file)
  file(COPY_FILE ${file} ${BUNDLE}/lib/${name})
endforeach()

file(COPY_FILE ${SOURCE}/bench/check_gpu.py ${BUNDLE}/check-gpu)
file(COPY ${SOURCE}/bench/launches.cu ${SOURCE}/bench/timing ${SOURCE}/tests/kernels/fixtures
  ${SOURCE}/tests/kernels/python ${SOURCE}/examples/triton ${SOURCE}/kernels/builtin/resolve_family
  DESTINATION ${BUNDLE} PATTERN __pycache__ EXCLUDE)
