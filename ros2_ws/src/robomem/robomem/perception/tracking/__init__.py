"""Gives things lasting ids: by place, size and appearance, through occlusion and changes of light."""
