# Perl as a host, through FFI::Platypus. It forks where others start threads, and ignores SIGFPE.
use strict;
use warnings;
use FFI::Platypus 1.00;
use List::Util qw(sum);

my $ffi = FFI::Platypus->new(api => 1, lib => 'libOpenCL.so.1');
$ffi->attach(@$_) for (
    [clGetPlatformIDs => [qw(uint opaque* opaque)] => 'int'],
    [clGetDeviceIDs => [qw(opaque uint64 uint opaque* opaque)] => 'int'],
    [clGetDeviceInfo => [qw(opaque uint size_t opaque size_t*)] => 'int'],
    [clCreateContext => [qw(opaque uint opaque* opaque opaque opaque)] => 'opaque'],
    [clCreateCommandQueue => [qw(opaque opaque uint64 opaque)] => 'opaque'],
    [clCreateProgramWithSource => [qw(opaque uint string[] opaque opaque)] => 'opaque'],
    [clBuildProgram => [qw(opaque uint opaque string opaque opaque)] => 'int'],
    [clCreateKernel => [qw(opaque string opaque)] => 'opaque'],
    [clCreateBuffer => [qw(opaque uint64 size_t opaque opaque)] => 'opaque'],
    [clSetKernelArg => [qw(opaque uint size_t uint64*)] => 'int'],
    [clEnqueueNDRangeKernel => [qw(opaque opaque uint opaque size_t* opaque uint opaque opaque)] => 'int'],
    [clEnqueueReadBuffer => [qw(opaque opaque uint size_t size_t int[] uint opaque opaque)] => 'int'],
);
my $source = 'kernel void put(global int *p, long at) { p[at + get_global_id(0)] = get_global_id(0); }';
my ($count, $platform, $device, $caught) = (10_000);
$| = 1;
$SIG{SEGV} = sub { $caught = 1 };

# Gives the sum of what the kernel wrote, or the status if it failed.
sub put {
    my ($at) = @_;
    my $context = clCreateContext(undef, 1, \$device, undef, undef, undef);
    my $queue = clCreateCommandQueue($context, $device, 0, undef);
    my $program = clCreateProgramWithSource($context, 1, [$source], undef, undef);
    clBuildProgram($program, 0, undef, '', undef, undef);
    my $kernel = clCreateKernel($program, 'put', undef);
    my $buffer = clCreateBuffer($context, 0, 4 * $count, undef, undef);
    clSetKernelArg($kernel, 0, 8, \$buffer);
    clSetKernelArg($kernel, 1, 8, \$at);
    clEnqueueNDRangeKernel($queue, $kernel, 1, undef, \$count, undef, 0, undef, undef);
    my @numbers = (0) x $count;
    return clEnqueueReadBuffer($queue, $buffer, 1, 0, 4 * $count, \@numbers, 0, undef, undef) || sum(@numbers);
}

clGetPlatformIDs(1, \$platform, undef);
clGetDeviceIDs($platform, 0xffffffff, 1, \$device, undef);
print scalar(grep { clGetDeviceInfo($device, $_, 0, undef, \my $size) == 0 } 0x1000 .. 0x107f), " properties\n";

my $wanted = $count * ($count - 1) / 2;
my $right = put(0) == $wanted;
my @children = map { fork() // die or exit(put(0) != $wanted) } 1 .. 4;
print "sums are right\n" if $right && !grep { waitpid($_, 0); $? } @children;
print 'the fault gave ', put(1 << 50), "\n";
kill SEGV => $$;
print "our own fault was caught\n" if $caught;
