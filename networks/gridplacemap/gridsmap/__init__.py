"""GRIDSmap (Mhatre, Gorchetchnikov and Grossberg 2012), the first map of this family."""
