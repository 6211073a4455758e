"""The rate forms of GridPlaceMap: the spiking cells averaged, and the shunting model."""
