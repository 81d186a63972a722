# Perl shares a buffer and a texture of OpenGL with OpenCL, through FFI::Platypus and with no display.
use strict;
use warnings;
use FFI::Platypus 1.00;

use constant {
    EGL_PLATFORM_SURFACELESS_MESA => 0x31dd, EGL_OPENGL_API => 0x30a2,
    GL_ARRAY_BUFFER => 0x8892, GL_STATIC_DRAW => 0x88e4, GL_TEXTURE_2D => 0xde1, GL_RGBA8UI => 0x8d7c,
    GL_RGBA_INTEGER => 0x8d99, GL_UNSIGNED_BYTE => 0x1401,
    CL_CONTEXT_PLATFORM => 0x1084, CL_GL_CONTEXT_KHR => 0x2008, CL_EGL_DISPLAY_KHR => 0x2009,
    CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR => 0x2006,
};

my $ffi = FFI::Platypus->new(api => 1, lib => [qw(libOpenCL.so.1 libEGL.so.1 libOpenGL.so.0)]);
$ffi->attach(@$_) for (
    [eglGetPlatformDisplay => [qw(uint opaque opaque)] => 'opaque'],
    [eglInitialize => [qw(opaque opaque opaque)] => 'uint'],
    [eglBindAPI => [qw(uint)] => 'uint'],
    [eglCreateContext => [qw(opaque opaque opaque opaque)] => 'opaque'],
    [eglMakeCurrent => [qw(opaque opaque opaque opaque)] => 'uint'],
    [glGenBuffers => [qw(int uint*)] => 'void'],
    [glBindBuffer => [qw(uint uint)] => 'void'],
    [glBufferData => [qw(uint ssize_t int[] uint)] => 'void'],
    [glGetBufferSubData => [qw(uint ssize_t ssize_t int[])] => 'void'],
    [glGenTextures => [qw(int uint*)] => 'void'],
    [glBindTexture => [qw(uint uint)] => 'void'],
    [glTexImage2D => [qw(uint int int int int int uint uint uint8[])] => 'void'],
    [glGetTexImage => [qw(uint int uint uint uint8[])] => 'void'],
    [clGetPlatformIDs => [qw(uint opaque* opaque)] => 'int'],
    [clGetExtensionFunctionAddressForPlatform => [qw(opaque string)] => 'opaque'],
    [clCreateContext => [qw(ssize_t[] uint opaque* opaque opaque opaque)] => 'opaque'],
    [clCreateCommandQueue => [qw(opaque opaque uint64 opaque)] => 'opaque'],
    [clCreateProgramWithSource => [qw(opaque uint string[] opaque opaque)] => 'opaque'],
    [clBuildProgram => [qw(opaque uint opaque string opaque opaque)] => 'int'],
    [clCreateKernel => [qw(opaque string opaque)] => 'opaque'],
    [clSetKernelArg => [qw(opaque uint size_t opaque*)] => 'int'],
    [clEnqueueTask => [qw(opaque opaque uint opaque opaque)] => 'int'],
    [clCreateFromGLBuffer => [qw(opaque uint64 uint opaque)] => 'opaque'],
    [clCreateFromGLTexture => [qw(opaque uint64 uint int uint opaque)] => 'opaque'],
    [clEnqueueAcquireGLObjects => [qw(opaque uint opaque[] uint opaque opaque)] => 'int'],
    [clEnqueueReleaseGLObjects => [qw(opaque uint opaque[] uint opaque opaque)] => 'int'],
);

my $display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, undef, undef);
eglInitialize($display, undef, undef) && eglBindAPI(EGL_OPENGL_API) or die 'EGL has no OpenGL';
my $gl = eglCreateContext($display, undef, undef, undef);
eglMakeCurrent($display, undef, undef, $gl) or die 'EGL made no context';

my @numbers = 1 .. 4;
my @pixel = 1 .. 4;
glGenBuffers(1, \my $buffer);
glBindBuffer(GL_ARRAY_BUFFER, $buffer);
glBufferData(GL_ARRAY_BUFFER, 16, \@numbers, GL_STATIC_DRAW);
glGenTextures(1, \my $texture);
glBindTexture(GL_TEXTURE_2D, $texture);
glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8UI, 1, 1, 0, GL_RGBA_INTEGER, GL_UNSIGNED_BYTE, \@pixel);

clGetPlatformIDs(1, \my $platform, undef);
my @properties = (CL_CONTEXT_PLATFORM, $platform, CL_GL_CONTEXT_KHR, $gl, CL_EGL_DISPLAY_KHR, $display, 0);
my $address = clGetExtensionFunctionAddressForPlatform($platform, 'clGetGLContextInfoKHR');
my $ask = $ffi->function($address => [qw(ssize_t[] uint size_t opaque* opaque)] => 'int');
$ask->call(\@properties, CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, 8, \my $device, undef) == 0 or die 'no device shares';
my $context = clCreateContext(\@properties, 1, \$device, undef, undef, undef);
my $queue = clCreateCommandQueue($context, $device, 0, undef);

my $source = <<'END';
kernel void change(global int4 *numbers, read_write image2d_t image) {
    *numbers *= *numbers;
    write_imageui(image, (int2)0, 255 - read_imageui(image, (int2)0));
}
END
my $program = clCreateProgramWithSource($context, 1, [$source], undef, undef);
clBuildProgram($program, 0, undef, '-cl-std=CL3.0', undef, undef);
my $kernel = clCreateKernel($program, 'change', undef);
my @shared = (
    clCreateFromGLBuffer($context, 0, $buffer, undef),
    clCreateFromGLTexture($context, 0, GL_TEXTURE_2D, 0, $texture, undef),
);
clSetKernelArg($kernel, $_, 8, \$shared[$_]) for 0, 1;
clEnqueueAcquireGLObjects($queue, 2, \@shared, 0, undef, undef) == 0 or die 'the acquire failed';
clEnqueueTask($queue, $kernel, 0, undef, undef);
clEnqueueReleaseGLObjects($queue, 2, \@shared, 0, undef, undef) == 0 or die 'the release failed';

glGetBufferSubData(GL_ARRAY_BUFFER, 0, 16, \@numbers);
glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA_INTEGER, GL_UNSIGNED_BYTE, \@pixel);
print "buffer: @numbers\ntexture: @pixel\n";
