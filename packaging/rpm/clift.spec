Name: clift
Version: %{getenv:CLIFT_VERSION}
Release: 1
Summary: OpenCL driver for the CPU
License: MIT OR Apache-2.0
Requires: libOpenCL.so.1()(64bit)

# The programs are stripped already, and the driver is no library for other packages to link.
%global __os_install_post %{nil}
%global _build_id_links none
AutoProv: no

%description
Clift runs OpenCL programs where there is no GPU, in SIMD lanes and on every
core, and reports kernels' bugs with their source lines. It carries its own
compiler.

%install
"$CLIFT_PACKAGING/system-tree" %{buildroot}

%files
/etc/OpenCL/vendors/clift.icd
/usr/bin/clift
/usr/lib/clift
/usr/share/bash-completion/completions/clift
/usr/share/fish/vendor_completions.d/clift.fish
/usr/share/man/man1/clift.1.gz
/usr/share/zsh/site-functions/_clift
%dir /usr/share/doc/clift
%license /usr/share/doc/clift/copyright
