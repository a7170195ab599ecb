# The target `package`: build/kernelgraph_VERSION_ARCHITECTURE.deb, for the distribution that builds it.
set(CPACK_PACKAGE_CONTACT "kernelgraph maintainers <kernelgraph@example.org>" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "gate that proves GPU kernels right and fast on every host")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "It knows what should have been measured, keeps what was measured, measures the
rest on a pool of GPU workers, and never reads silence as a pass. One program
works on files, or as a server with a dashboard, or as a worker.")

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} ${PROJECT_NAME} program /
  ${PROJECT_BINARY_DIR} ${PROJECT_NAME} debian /)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libcurl and libpq are loaded only when they are needed, so dpkg-shlibdeps does not see them.
# Without Oclgrind, no OpenCL kernel that has local memory can be proven.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4, libpq5, oclgrind, systemd-standalone-sysusers | systemd-sysusers")
# What probes need. A server needs none of it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, g++, ocl-icd-libopencl1, pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git, libclang1-16, postgresql, python3-numpy")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
