<library path=".">
  <class name="Memory" type="robomem_rqt.plugin.MemoryPlugin" base_class_type="rqt_gui_py::Plugin">
    <description>What the arm believes and why, its queue, and the operator's buttons.</description>
    <qtgui>
      <group>
        <label>Robot Tools</label>
        <icon type="theme">folder</icon>
        <statustip>Plugins related to robot tools.</statustip>
      </group>
      <label>robomem</label>
      <icon type="theme">document-open-recent</icon>
      <statustip>What the arm believes and why, its queue, and the operator's buttons.</statustip>
    </qtgui>
  </class>
</library>
