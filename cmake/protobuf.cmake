find_package(Protobuf MODULE REQUIRED)
find_package(gRPC CONFIG REQUIRED)

# kernelgraph_generate(TARGET MESSAGES PROTO... SERVICES PROTO...) makes a library of the code for
# proto files, named by their paths from the current source folder.
function(kernelgraph_generate target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "MESSAGES;SERVICES")
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  add_library(${target} STATIC)
  # The generated files have file-local names in common.
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  foreach(proto IN LISTS arg_MESSAGES arg_SERVICES)
    string(REGEX REPLACE "\\.proto$" "" stem ${generated}/${proto})
    set(outputs ${stem}.pb.cc ${stem}.pb.h)
    set(grpc_flags "")
    if(proto IN_LIST arg_SERVICES)
      list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
      set(grpc_flags --grpc_out=additional_header_includes=proto/field_limit.h:${generated}
        --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
    endif()
    add_custom_command(OUTPUT ${outputs}
      COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${generated} ${grpc_flags}
        ${CMAKE_CURRENT_SOURCE_DIR}/${proto}
      DEPENDS ${arg_MESSAGES} ${arg_SERVICES})
    target_sources(${target} PRIVATE ${outputs})
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC ${generated})
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf $<$<BOOL:${arg_SERVICES}>:gRPC::grpc++>)
endfunction()
