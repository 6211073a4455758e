"""``spiking compare pglissom.integration``"""
