sluice_library(ops USES formats run)

# The binary carries the files of the review page. Their hashes are what the page's security policy allows.
foreach(type html css js)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/page/review.${type})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(SHA256 hash "${text}")
  string(REGEX REPLACE ".." "\\\\x\\0" hash ${hash})
  file(CONFIGURE OUTPUT generated/review_${type}.inc CONTENT "R\"page(@text@)page\", {\"@hash@\", 32}\n" @ONLY)
endforeach()
target_include_directories(sluice_ops PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# It also carries each folder of `templates`, for `sluice init`.
file(GLOB_RECURSE template_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/templates templates/*)
foreach(name IN LISTS template_files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS templates/${name})
  file(READ templates/${name} text)
  string(APPEND templates "TemplateFile{\"${name}\", R\"file(${text})file\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/templates.inc CONTENT "@templates@" @ONLY)
