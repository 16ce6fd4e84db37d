echo before; desk
