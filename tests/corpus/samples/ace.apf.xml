<?xml version="1.0"?>
<source_file URI="ace.sgm">
<document DOCID="ace">
<entity ID="N1" TYPE="ORG">
  <entity_mention ID="N1-1"><head><charseq START="24" END="38">Bell &amp; Sons</charseq></head></entity_mention>
</entity>
<event ID="V1" TYPE="Personnel" SUBTYPE="Start-Position">
  <event_mention ID="V1-1">
    <extent><charseq START="24" END="58">Bell &amp; Sons hired a
new manager</charseq></extent>
    <anchor><charseq START="40" END="44">hired</charseq></anchor>
    <event_mention_argument REFID="N1-1" ROLE="Entity">
      <extent><charseq START="24" END="38">Bell &amp; Sons</charseq></extent>
    </event_mention_argument>
  </event_mention>
</event>
</document>
</source_file>
