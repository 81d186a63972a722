//! Pipes and device queues in SPIR-V.

use std::ptr::null;

use clift_conformance::sys::*;
use clift_conformance::{Cl, Object, Owned, Range, create};

use super::{build, module, results};

#[test]
fn packets_pass_through_a_pipe() {
    let il = module(
        r#"OpEntryPoint Kernel %fill "fill"; OpEntryPoint Kernel %drain "drain""#,
        "%sink = OpTypePipe WriteOnly; %source = OpTypePipe ReadOnly; %ticket = OpTypeReserveId;
        %generic = OpTypePointer Generic %uint;
        %fills = OpTypeFunction %void %sink %words; %drains = OpTypeFunction %void %source %words;
        %fill = OpFunction %void None %fills; %to = OpFunctionParameter %sink; %in = OpFunctionParameter %words; %f = OpLabel;
        %packet = OpPtrCastToGeneric %generic %in; %wrote = OpWritePipe %uint %to %packet %u4 %u4;
        %two = OpGroupReserveWritePipePackets %ticket %u2 %to %u2 %u4 %u4;
        %w0 = OpReservedWritePipe %uint %to %two %u0 %packet %u4 %u4; %w1 = OpReservedWritePipe %uint %to %two %u1 %packet %u4 %u4;
        OpGroupCommitWritePipe %u2 %to %two %u4 %u4; OpReturn; OpFunctionEnd;
        %drain = OpFunction %void None %drains; %from = OpFunctionParameter %source; %got = OpFunctionParameter %words;
        %d = OpLabel; %place = OpPtrCastToGeneric %generic %got; %read = OpReadPipe %uint %from %place %u4 %u4;
        %left = OpGetNumPipePackets %uint %from %u4 %u4; %p1 = OpPtrAccessChain %words %got %u1; OpStore %p1 %left;
        %many = OpReserveReadPipePackets %ticket %from %u3 %u4 %u4; %valid = OpIsValidReserveId %bool %many;
        %answer = OpSelect %uint %valid %u1 %u7; %p2 = OpPtrAccessChain %words %got %u2; OpStore %p2 %answer;
        OpReturn; OpFunctionEnd",
        "",
    );
    let cl = Cl::new();
    // SAFETY: there are no properties.
    let pipe =
        Owned::new(Object::Memory, create(|status| unsafe { clCreatePipe(cl.context(), 0, 4, 8, null(), status) }));
    let (program, out) = (build(&cl, &il), cl.zeroed::<u32>(3));
    program.kernel("fill").run(Range::groups(1, 1), &[&pipe, &cl.buffer(&[42])]);
    program.kernel("drain").run(1, &[&pipe, &out]);
    assert_eq!(out.read(), [42, 2, 7]);
}

#[test]
fn a_kernel_enqueues_a_function_with_its_parameter_behind_an_event() {
    let il = module(
        "",
        "%queue = OpTypeQueue; %event = OpTypeDeviceEvent; %to_event = OpTypePointer Function %event;
        %events = OpTypePointer Generic %event; %none = OpConstantNull %events;
        %axes = OpTypeArray %ulong %u3; %range = OpTypeStruct %uint %axes %axes %axes;
        %three = OpConstant %ulong 3; %one = OpConstant %ulong 1;
        %holder = OpTypePointer Function %words; %captured = OpTypePointer Generic %words; %shared = OpTypePointer Workgroup %uint;
        %invoked = OpTypeFunction %void %captured %shared;
        %child = OpFunction %void None %invoked; %literal = OpFunctionParameter %captured; %scratch = OpFunctionParameter %shared;
        %c = OpLabel; %target = OpLoad %words %literal; %child3 = OpLoad %ulong3 %ids; %at = OpCompositeExtract %ulong %child3 0;
        OpStore %scratch %u5; %five = OpLoad %uint %scratch; %cell = OpPtrAccessChain %words %target %at; OpStore %cell %five;
        OpReturn; OpFunctionEnd",
        "%param = OpVariable %holder Function %out; %gate = OpCreateUserEvent %event; %list = OpVariable %to_event Function %gate;
        %waits = OpPtrCastToGeneric %events %list; %q = OpGetDefaultQueue %queue; %r = OpBuildNDRange %range %three %one %one;
        %status = OpEnqueueKernel %uint %q %u0 %r %u1 %waits %none %child %param %u8 %u8 %u4; put %u0 %status;
        OpSetUserEventStatus %gate %u0; OpReleaseEvent %gate;
        %most = OpGetKernelMaxNumSubgroups %uint %child %param %u8 %u8;
        %size = OpGetKernelLocalSizeForSubgroupCount %uint %most %child %param %u8 %u8;
        %items = OpGetKernelWorkGroupSize %uint %child %param %u8 %u8; %same = OpUDiv %uint %size %items; put %u4 %same",
    );
    let cl = Cl::new();
    let _queue =
        cl.with_queue(CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    assert_eq!(results(&cl, &build(&cl, &il), 1), [0, 5, 5, 5, 1]);
}
