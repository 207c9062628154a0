#include "textflag.h"

// EACH applies a macro to the twelve chains' registers, each with its place in sums.
#define EACH_Y(DO) DO(Y0, 0); DO(Y1, 32); DO(Y2, 64); DO(Y3, 96); DO(Y4, 128); DO(Y5, 160); \
	DO(Y6, 192); DO(Y7, 224); DO(Y8, 256); DO(Y9, 288); DO(Y10, 320); DO(Y11, 352)
#define EACH_Z(DO) DO(Z0, 0); DO(Z1, 64); DO(Z2, 128); DO(Z3, 192); DO(Z4, 256); DO(Z5, 320); \
	DO(Z6, 384); DO(Z7, 448); DO(Z8, 512); DO(Z9, 576); DO(Z10, 640); DO(Z11, 704)

#define LOAD(X, AT) VMOVUPS AT(AX), X
#define STORE(X, AT) VMOVUPS X, AT(AX)

// x = one*x + one, with one in register 12.
#define STEP_Y32(X, AT) VFMADD213PS Y12, Y12, X
#define STEP_Y64(X, AT) VFMADD213PD Y12, Y12, X
#define STEP_Z32(X, AT) VFMADD213PS Z12, Z12, X
#define STEP_Z64(X, AT) VFMADD213PD Z12, Z12, X

// ROUNDS does CX rounds of a step on the sums at AX.
#define ROUNDS(EACH, STEP) \
	EACH(LOAD);  \
again:           \
	EACH(STEP);  \
	DECQ CX;     \
	JG   again;  \
	EACH(STORE); \
	VZEROUPPER

TEXT ·avx2Float32(SB), NOSPLIT, $0-24
	MOVQ         sums+0(FP), AX
	VBROADCASTSS one+8(FP), Y12
	MOVQ         rounds+16(FP), CX
	ROUNDS(EACH_Y, STEP_Y32)
	RET

TEXT ·avx2Float64(SB), NOSPLIT, $0-24
	MOVQ         sums+0(FP), AX
	VBROADCASTSD one+8(FP), Y12
	MOVQ         rounds+16(FP), CX
	ROUNDS(EACH_Y, STEP_Y64)
	RET

TEXT ·avx512Float32(SB), NOSPLIT, $0-24
	MOVQ         sums+0(FP), AX
	VBROADCASTSS one+8(FP), Z12
	MOVQ         rounds+16(FP), CX
	ROUNDS(EACH_Z, STEP_Z32)
	RET

TEXT ·avx512Float64(SB), NOSPLIT, $0-24
	MOVQ         sums+0(FP), AX
	VBROADCASTSD one+8(FP), Z12
	MOVQ         rounds+16(FP), CX
	ROUNDS(EACH_Z, STEP_Z64)
	RET
