# Debian keeps the libraries' source archives at lasting addresses: in its main archive, in a second
# one once a release is old, and in its snapshots for good. Each is checked against its SHA-256.
set(GRAMIAN_MIRRORS https://deb.debian.org/debian https://archive.debian.org/debian
  https://snapshot.debian.org/archive/debian/20250901T000000Z
  CACHE STRING "The Debian mirrors from which sources are downloaded")

# Sets `urls` to the addresses of an archive.
function(gramian_urls_of archive)
  list(TRANSFORM GRAMIAN_MIRRORS APPEND /pool/main/${archive} OUTPUT_VARIABLE urls)
  set(urls ${urls} PARENT_SCOPE)
endfunction()
