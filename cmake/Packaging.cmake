install(TARGETS cuttle_command cuttle_example DESTINATION bin)
install(TARGETS cuttle_icd DESTINATION lib)
install(TARGETS cuttle_emulator DESTINATION ${CUTTLE_PRIVATE_DESTINATION})
install(FILES include/cuttle/cl_cuttle.h DESTINATION include/cuttle)
install(FILES LICENSE NOTICE DESTINATION share/doc/cuttle)
install(DIRECTORY docs/ DESTINATION share/doc/cuttle)
foreach(package llvm-22-dev llvm-spirv-15 spirv-tools spirv-headers
    libcli11-dev nlohmann-json3-dev libxxhash-dev libzstd-dev zlib1g-dev libboost1.81-dev)
  install(FILES /usr/share/doc/${package}/copyright
    DESTINATION share/doc/cuttle/licenses RENAME ${package} OPTIONAL)
endforeach()

# The loader reads only /etc. Under any other prefix, `cuttle run` selects Cuttle.
install(CODE [[
  if(CMAKE_INSTALL_PREFIX MATCHES "^/usr(/local)?/?$")
    set(registration /etc/OpenCL/vendors/cuttle.icd)
    message(STATUS "Registering: $ENV{DESTDIR}${registration}")
    file(WRITE "$ENV{DESTDIR}${registration}" "${CMAKE_INSTALL_PREFIX}/lib/libcuttle.so\n")
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES ${registration})
  endif()
]])

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME cuttle)
set(CPACK_PACKAGE_CONTACT "The Cuttle authors")
set(CPACK_PACKAGE_FILE_NAME cuttle-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "OpenCL 3.0 on the CUDA driver. It needs NVIDIA's libcuda and no toolkit.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_PROVIDES opencl-icd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
