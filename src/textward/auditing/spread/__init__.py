"""Spreading an audit's examples over processes and machines with Ray, which is imported only when it is asked for."""
