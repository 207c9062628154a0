package schedule

import "errors"

// TileMethod factors a whole block in the registers of one team of threads.
const TileMethod Method = "register-tile"

func (p *planner) registerTile() error {
	if o := p.Options; o.Builder != "" || o.Width != 0 || o.InnerWidth != 0 || o.Deflation > 0 || o.CustomPanel {
		return errors.New("it has no panels, so it takes no width, T builder, deflation or custom panel")
	}
	if _, ok := ChooseTile(p.Shape, p.Options.ElementSize(), WholeTile, p.Limits); !ok {
		return errors.New("the matrix does not fit the registers of one block")
	}
	p.add(p.tileStep(0))
	return nil
}

// tileStep factors everything from this row and column on.
func (p *planner) tileStep(first int) Step {
	return Step{
		Kind: Panel, Method: TileMethod, Reflectors: Range{first, p.Shape.K()}, Columns: Range{p.Shape.K(), p.Shape.N},
		ReadsInput: first == 0, Unscales: true,
	}
}
