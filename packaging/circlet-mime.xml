<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-circle-model">
    <comment>Circle model</comment>
    <icon name="circlet"/>
    <glob pattern="*.circle"/>
    <magic><match type="string" offset="4" value="CIR0"/></magic>
  </mime-type>
  <mime-type type="application/x-tflite-model">
    <comment>TensorFlow Lite model</comment>
    <glob pattern="*.tflite"/>
    <magic><match type="string" offset="4" value="TFL3"/></magic>
  </mime-type>
</mime-info>
