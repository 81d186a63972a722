//! OpenCL's objects and their scheduling.
