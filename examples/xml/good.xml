<?xml version="1.0"?>
<library>
  <icon pixels="00ff00ff"/>
  <book year="1968">The Art of Computer Programming &amp; more</book>
</library>
