"""SMART's two rate models: one reduced from the spiking circuit, and a plain shunting one."""
