# Repacks the tree that `scripts/package` has built, which is also what the archive holds.
package:
  name: clift
  version: ${{ env.get("CLIFT_VERSION") }}

source:
  path: ${{ env.get("CLIFT_TREE") }}
  use_gitignore: false

build:
  # The files of both architectures share a folder.
  string: ${{ env.get("CLIFT_ARCHITECTURE") }}_0
  script:
    - cp -R bin lib share "$PREFIX"
    - mkdir -p "$PREFIX/etc/OpenCL/vendors"
    - echo "$PREFIX/lib/clift/libclift.so" | tee "$PREFIX/lib/clift/clift.icd" >"$PREFIX/etc/OpenCL/vendors/clift.icd"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.28
    - ocl-icd

about:
  summary: An OpenCL driver for the CPU
  license: MIT OR Apache-2.0
  license_file: share/doc/clift/copyright
