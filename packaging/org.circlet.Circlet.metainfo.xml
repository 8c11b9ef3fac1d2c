<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.circlet.Circlet</id>
  <name>Circlet</name>
  <summary>Browse, verify, edit and run Circle models</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      Circlet is a workbench for neural networks in the Circle format of Samsung ONE and in TensorFlow Lite.
      It draws a model of any size, edits and saves it with nothing lost, and explains why the importer
      refuses it, with the fix one click away.
    </p>
  </description>
  <launchable type="desktop-id">circlet.desktop</launchable>
  <provides>
    <binary>circlet</binary>
    <binary>circlet-cli</binary>
    <mediatype>application/x-circle-model</mediatype>
    <mediatype>application/x-tflite-model</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
