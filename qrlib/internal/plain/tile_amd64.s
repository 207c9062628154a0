#include "textflag.h"

// Y0 to Y7 hold the tile's sums, two registers a row. Y8 and Y9 hold a row of B.
#define ADD_TERM(entry, left, right) \
	VBROADCASTSD entry, Y10;    \
	VFMADD231PD  Y8, Y10, left; \
	VFMADD231PD  Y9, Y10, right

// Y8 holds alpha.
#define ADD_TO_ROW(left, right) \
	VFMADD213PD (DI), Y8, left;    \
	VFMADD213PD 32(DI), Y8, right; \
	VMOVUPD     left, (DI);        \
	VMOVUPD     right, 32(DI);     \
	LEAQ        (DI)(DX*8), DI

TEXT ·addTile(SB), NOSPLIT, $0-72
	MOVQ c+0(FP), DI
	MOVQ cRow+8(FP), DX
	MOVQ a+24(FP), SI
	MOVQ aRow+32(FP), R8
	MOVQ aCol+40(FP), R9
	MOVQ b+48(FP), BX
	MOVQ bRow+56(FP), R10
	MOVQ terms+64(FP), CX
	SHLQ $3, R8
	LEAQ (R8)(R8*2), R11
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	VXORPD Y4, Y4, Y4
	VXORPD Y5, Y5, Y5
	VXORPD Y6, Y6, Y6
	VXORPD Y7, Y7, Y7

term:
	VMOVUPD (BX), Y8
	VMOVUPD 32(BX), Y9
	ADD_TERM((SI), Y0, Y1)
	ADD_TERM((SI)(R8*1), Y2, Y3)
	ADD_TERM((SI)(R8*2), Y4, Y5)
	ADD_TERM((SI)(R11*1), Y6, Y7)
	LEAQ (SI)(R9*8), SI
	LEAQ (BX)(R10*8), BX
	DECQ CX
	JNZ  term

	VBROADCASTSD alpha+16(FP), Y8
	ADD_TO_ROW(Y0, Y1)
	ADD_TO_ROW(Y2, Y3)
	ADD_TO_ROW(Y4, Y5)
	ADD_TO_ROW(Y6, Y7)
	VZEROUPPER
	RET
