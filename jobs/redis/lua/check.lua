-- The prelude has checked the format.
return {}
