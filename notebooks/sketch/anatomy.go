package sketch

// Anatomy draws an H100 and one of its multiprocessors, from NVIDIA's published figures.
func Anatomy() *Picture {
	p := New("An H100, and one of its 132 multiprocessors", "Blue computes and orange remembers. The nearer a memory is to the arithmetic, the smaller and quicker it is.")
	const chipWidth, columns, rows, step = 228.0, 12, 11, 19.0
	top := p.bottom + 8
	for i := range rows * columns {
		colour := Blue
		if i == columns-1 {
			colour = Green
		}
		p.box(margin+float64(i%columns)*step, top+float64(i/columns)*14, step-2, 12, colour, style{6.5, ink, label.weight}, "SM")
	}
	p.box(margin, top+166, chipWidth-2, 24, Orange, label, "L2 cache: 50 MB, for all SMs")
	p.box(margin, top+214, chipWidth-2, 32, Orange, label, "Global memory: 80 GB")
	p.arrow(margin+110, top+154, margin+110, top+165)
	p.arrow(margin+118, top+165, margin+118, top+154)
	p.arrow(margin+110, top+191, margin+110, top+213)
	p.arrow(margin+118, top+213, margin+118, top+191)
	p.text(margin+124, top+202, left, label, "3.35 TB/s")

	const smLeft, smWidth, quarter = 280.0, 320.0, 78.0
	p.line(margin+chipWidth-2, top, smLeft, top, faint)
	p.line(margin+chipWidth-2, top+12, smLeft, top+246, faint)
	p.box(smLeft, top, smWidth, 246, Idle, label, "")
	p.box(smLeft, top, smWidth, 18, Green, label, "One SM: up to 64 warps at a time, in four quarters")
	for q := range 4 {
		x := smLeft + 6 + float64(q)*quarter
		p.box(x, top+24, quarter-4, 22, Pink, label, "warp scheduler")
		p.text(x+quarter/2-2, top+57, centre, label, "32 float32 units")
		for unit := range 32 {
			p.box(x+1+float64(unit%8)*9, top+65+float64(unit/8)*9, 8, 8, Blue, label, "")
		}
		p.box(x, top+106, quarter-4, 32, Blue, label, "tensor core")
		p.box(x, top+144, quarter-4, 44, Orange, label, "64 KB registers")
	}
	p.box(smLeft+6, top+196, smWidth-12, 44, Orange, label, "256 KB: L1 cache, and up to 228 KB of shared memory")
	p.bottom = top + 246
	return p
}
