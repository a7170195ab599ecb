# kernelgraph_write_embedded(SOURCE FUNCTION FOLDER FILE...) writes the C++ file SOURCE, which defines
# FUNCTION (see base/embedded_file.h). The files are named by their paths from FOLDER.
function(kernelgraph_write_embedded source function folder)
  string(REGEX MATCH "^(.*)::([^:]*)$" unused ${function})
  set(namespace ${CMAKE_MATCH_1})
  set(name ${CMAKE_MATCH_2})
  set(entries "")
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${folder} OUTPUT_VARIABLE path)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
    string(APPEND entries "    {\"${file}\", \"${bytes}\"sv},\n")
  endforeach()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded_files.cc.in ${source} @ONLY)
endfunction()

# As a script, it embeds all of a FOLDER that the build has made.
if(CMAKE_SCRIPT_MODE_FILE)
  file(GLOB files RELATIVE ${FOLDER} ${FOLDER}/*)
  kernelgraph_write_embedded(${SOURCE} ${FUNCTION} ${FOLDER} ${files})
endif()
