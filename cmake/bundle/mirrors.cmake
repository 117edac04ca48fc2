# Debian keeps the makers' source archives unchanged at lasting addresses, first in its main archive
# and then, once a release is old, in a second one. Each download is checked against its SHA-256.
set(GRAMIAN_MIRRORS https://deb.debian.org/debian https://archive.debian.org/debian
  CACHE STRING "The Debian mirrors from which sources are downloaded")

# Sets `urls` to the addresses of an archive.
function(gramian_urls_of archive)
  list(TRANSFORM GRAMIAN_MIRRORS APPEND /pool/main/${archive} OUTPUT_VARIABLE urls)
  set(urls ${urls} PARENT_SCOPE)
endfunction()
