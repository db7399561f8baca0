# What cargo calls the libraries on each system, and the targets that stand for them.

set(shadelift_shared_file "libshadelift${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(shadelift_static_file libshadelift.a)
set(shadelift_import_file libshadelift.dll.a)
set(shadelift_system_libraries pthread ${CMAKE_DL_LIBS} m)
if(WIN32)
  set(shadelift_shared_file shadelift.dll)
  set(shadelift_system_libraries ntdll userenv ws2_32 dbghelp)
endif()
if(MSVC)
  set(shadelift_static_file shadelift.lib)
  set(shadelift_import_file shadelift.dll.lib)
endif()

# Adds shadelift::shadelift, which is shared, and shadelift::static.
function(shadelift_add_targets include_folder library_folder shared_library)
  add_library(shadelift::shadelift SHARED IMPORTED ${ARGN})
  add_library(shadelift::static STATIC IMPORTED ${ARGN})
  set_target_properties(shadelift::shadelift PROPERTIES
    IMPORTED_LOCATION "${shared_library}"
    IMPORTED_IMPLIB "${library_folder}/${shadelift_import_file}"
    INTERFACE_INCLUDE_DIRECTORIES "${include_folder}")
  set_target_properties(shadelift::static PROPERTIES
    IMPORTED_LOCATION "${library_folder}/${shadelift_static_file}"
    INTERFACE_LINK_LIBRARIES "${shadelift_system_libraries}"
    INTERFACE_INCLUDE_DIRECTORIES "${include_folder}")
endfunction()
